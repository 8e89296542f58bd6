"""The errors that askfirst raises on purpose. Each message names the thing, cause and next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class AskfirstError(Exception):
    """Shown to the user as one message, without a traceback."""


class UsageError(AskfirstError):
    """Wrong usage or input."""


class SetupError(UsageError):
    """A key, program or dataset is missing. A dry run lists these and goes on."""


class ModelError(AskfirstError):
    """A model gave no usable reply, even after retries."""


class UnreadableReply(ModelError):
    """The provider answered, but the model kept writing replies that failed their check."""


class OutOfRoom(UnreadableReply):
    """The model kept running into its output limit, or the prompt outgrew its context."""


class FatalModelError(ModelError):
    """No further call can succeed: a bad key, an unknown model or a spent quota."""


class NodeLost(Exception):
    """The machine that an episode was playing on is gone. The scheduler tries the episode again."""


def first_of(error: BaseException) -> BaseException:
    """The first error in an exception group, however deeply it is nested."""
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def unknown(thing: str, name: str, known: Iterable[str], otherwise: str = "") -> UsageError:
    """The error for a name that is in no table, with the nearest name that is."""
    names = list(known)
    if near := get_close_matches(name, names, n=1):
        hint = f"Did you mean {near[0]!r}?"
    else:
        hint = f"Known: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
    return UsageError(f"Unknown {thing} {name!r}. {hint} {otherwise}".strip())
