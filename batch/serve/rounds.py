"""Tracks a client's round: what is left to play, what has been spent, and whether to stop."""

import logging
import time

from askfirst.batch.execution.cost_cap import CostCap, CostHistory
from askfirst.batch.execution.failures import count_failures
from askfirst.batch.execution.listeners import EpisodeListener, ProgressListener
from askfirst.batch.execution.pending import PendingWork
from askfirst.batch.serve.plan import Serving, only_arm
from askfirst.core.storage.open_episodes import RoundFile
from askfirst.core.types.call import Call
from askfirst.core.types.episode import Episode
from askfirst.core.types.open_episode import Round
from askfirst.core.types.record import digest

TRIES_PER_ROUND = 2
log = logging.getLogger(__name__)


class Rounds:
    """Keeps a client's current round, and decides when a new one begins.

    A client may restart a stdio server for every call, so a restart alone begins no new round. One
    begins if the server was started after the client was told that no task is left, or if it
    `stays_up`, since only the user starts such a server.
    """

    def __init__(self, serving: Serving, progress: ProgressListener, *, stays_up: bool) -> None:
        self._serving, self._progress, self._stays_up = serving, progress, stays_up
        self._folder, self._arm = serving.suite.folder, only_arm(serving.suite).id
        tasks = digest(" ".join(sorted(task.id for task in serving.suite.tasks)))
        self._file = RoundFile(self._folder.path, f"{serving.client} {self._arm} {tasks}")
        self._server_started = time.time()

    @property
    def has_begun(self) -> bool:
        """Whether this client has ever called `next_task` for these tasks."""
        return self._file.read() is not None

    @property
    def current(self) -> Round:
        return self._continued(self._file.read())

    def begin(self) -> None:
        """Stores the current round, which is a new one if the last had ended."""
        self._update()

    def end(self) -> None:
        self._update(ended=time.time())

    def halt(self, reason: str) -> None:
        if not self.current.halt:
            log.warning("No more tasks are handed out. %s", reason)
            self._update(halt=reason)

    def pending(self) -> PendingWork:
        plan, diagnose = self._serving.suite.plan, self._serving.execution.diagnose
        return PendingWork(plan, self._folder.summaries(), "play", diagnose=diagnose)

    def may_play_again(self, failed: Episode) -> bool:
        began = self.current.began
        tries = sum(each.started.timestamp() >= began for each in failed.all_attempts)
        return tries < TRIES_PER_ROUND

    def cost_refusal(self, pending: PendingWork, open_elsewhere: int) -> str | None:
        """Why one more episode does not fit under the cap, beside those that are open."""
        cap = self._cap(pending.costs)
        return None if cap.has_room(self._arm, open_elsewhere) else cap.refusal("episode")

    def listener(self) -> EpisodeListener:
        """Records spend and prints events. It saves nothing."""
        return EpisodeListener(on_event=self._progress.event, on_call=self._charge, halt=self.halt)

    def finish(self, episode: Episode, *, as_planned: bool) -> None:
        """Records that an episode needs nothing more in this round."""
        self._progress.done(episode, self._folder.spend_log)
        before = self.current.failures_in_a_row
        failures, reason = count_failures(before, episode, as_planned=as_planned)
        self._update(failures_in_a_row=failures)
        if reason:
            self.halt(reason)

    def _charge(self, call: Call) -> None:
        self._folder.spend_log.add(self._arm, call)
        if call.cost_usd is None and (
            reason := self._cap(CostHistory()).reason_to_stop(self._arm, call)
        ):
            self.halt(reason)

    def _cap(self, costs: CostHistory) -> CostCap:
        folder = self._folder
        limit = self._serving.execution.max_cost
        return CostCap(limit, folder.spend_log, costs, folder.pending_costs)

    def _update(self, **changes: object) -> None:
        self._file.update(lambda last: self._continued(last).model_copy(update=changes))

    def _continued(self, last: Round | None) -> Round:
        started = self._server_started
        if last is None or (self._stays_up and last.began < started):
            return Round(began=started)
        return last if last.ended is None or last.ended > started else Round(began=started)
