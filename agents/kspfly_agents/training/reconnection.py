"""A run's hold on its bridge: the sessions that it opens, and waiting while they are lost."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from kspfly.errors import UnavailableError
from kspfly.policies.base import Policy
from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.session.patience import wait_out
from kspfly_agents.evaluation.opponents import OpposedBridge
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.multi_bridge import Gathering, MultiBridge
from kspfly_agents.training.settings import RunSettings

Result = TypeVar("Result")


class ReconnectingSessions:
    def __init__(
        self,
        bridge: Bridge,
        run: RunSettings,
        folder: RunFolder,
        opponent: Policy | None,
        asked: Mapping[str, Any],
    ) -> None:
        self.offer = bridge.describe()
        self.in_game = self.offer.capabilities.live  # where a bridge takes one session at a time
        multiple = isinstance(bridge, MultiBridge)
        self.one_session = self.in_game and not multiple  # it then serves for validation too
        self.plain_bridge = self.bridge = bridge
        self._training_bridge = Gathering(bridge) if isinstance(bridge, MultiBridge) else bridge
        if opponent:
            self.bridge = OpposedBridge(bridge, opponent)
            self._training_bridge = OpposedBridge(self._training_bridge, opponent)
        self._run, self._folder, self._asked = run, folder, asked
        self._lost = False
        self.settings = run.task_settings  # of `session`
        self.session = self.open(self.settings, 1, "training")

    def open(
        self, settings: dict[str, Any], episodes: int, purpose: str, pilot: str = ""
    ) -> Session:
        """With fewer worlds than episodes to fly, they are flown in turn."""
        worlds = min(episodes, self.offer.max_worlds)
        return self.bridge.open(self._request(settings, worlds, purpose, pilot))

    def reopen(self, settings: dict[str, Any]) -> None:
        """Replace `session` with one for training."""
        self.release()
        self.settings = settings
        request = self._request({**settings, **self._asked}, self._run.training.worlds, "training")
        self.session, self._lost = self._training_bridge.open(request), False

    def release(self) -> None:
        """Close `session`. `ready` opens another."""
        self._lost = True
        self.session.close()

    def ready(self, settings: dict[str, Any]) -> Session:
        if self._lost or (settings is not self.settings and settings != self.settings):
            self.reopen(settings)
        self.settings = settings
        return self.session

    def retrying(
        self, work: Callable[[], Result], on_loss: Callable[[], None], give_up: Callable[[], bool]
    ) -> Result | None:
        """Do `work`, waiting out a lost bridge or game. None if `give_up` says so first."""
        failed = False

        def attempt() -> Result | None:
            nonlocal failed
            try:
                return None if failed and give_up() else work()
            except UnavailableError:
                failed = self._lost = True
                raise

        return wait_out(attempt, self._run.training.patience_seconds, on_loss, "saves and stops")

    def _request(
        self, settings: dict[str, Any], worlds: int, purpose: str, pilot: str = ""
    ) -> SessionRequest:
        return SessionRequest(
            self._run.task,
            settings,
            worlds=worlds,
            details=bool(self._asked) or self.one_session or purpose != "training",
            owner=hashlib.sha256(bytes(self._folder.path.resolve())).hexdigest(),
            labels={"purpose": purpose, "policy": pilot or self._run.learner},
            log_dir=self._folder.log_folder if self.in_game else None,
        )
