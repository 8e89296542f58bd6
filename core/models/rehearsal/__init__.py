"""The rehearsal API: a local mock of every provider, so that SDKs and CLIs run without keys."""

from contextlib import AbstractAsyncContextManager


def rehearsal_api() -> AbstractAsyncContextManager[str]:
    """Yield the URL for `ModelSpec.rehearsal_url`."""
    from askfirst.core.http_server import serve
    from askfirst.core.models.rehearsal.api import application

    return serve(application())
