"""The training loop."""

import hashlib
import logging
import math
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from kspfly.errors import InputError, KspflyError, UnavailableError
from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.settings import merge
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.report import write_report
from kspfly_agents.comparison import Comparison, compare
from kspfly_agents.evaluation import FIRST_RESERVED_SEED, evaluate
from kspfly_agents.learners import find_learner
from kspfly_agents.policies.learned import LearnedPolicy, PolicyCard
from kspfly_agents.replay import transition_type
from kspfly_agents.storage import write_whole
from kspfly_agents.training.budget import Budget
from kspfly_agents.training.checkpoint import load_checkpoint, save_checkpoint
from kspfly_agents.training.curves import draw_curves
from kspfly_agents.training.experience import Experience
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import learned_policy
from kspfly_agents.training.progress import Progress
from kspfly_agents.training.settings import RunSettings

log = logging.getLogger(__name__)

VALIDATION_SEED = FIRST_RESERVED_SEED
HISTORY_ROWS = 100  # in a whole run
RETRY_SECONDS = 2.0


class Trainer:
    """Making one checks everything and writes nothing. Use it once, and close it."""

    def __init__(self, bridge: Bridge, run: RunSettings, folder: RunFolder) -> None:
        self._began = time.monotonic()
        self.folder = folder
        self.progress = Progress()
        self._bridge = bridge
        self._offer = bridge.describe()
        # The game has one world and takes one session, which then serves for validation too.
        self._lone_world = self._offer.max_worlds == 1
        self._run = run
        self._stop_asked = False
        self._session_lost = False
        self._experience: Experience | None = None
        self._stage = 0  # how many of the changes apply to `_experience`
        self._session = self._open(run.task_settings, 1, "training")
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def ask_to_stop(self) -> None:
        self._stop_asked = True

    def train(self, on_progress: Callable[[Progress], None] = lambda _: None) -> bool:
        """Learn until the budget is spent or a stop is asked for, and say whether it was spent."""
        self.folder.write_settings(self._run)
        self._board = SummaryWriter(self.folder.tensorboard_folder, purge_step=self.progress.steps)
        try:
            self._save()
            self._loop(on_progress)
        finally:
            self._board.close()
            self._save()
            title = f"{self._run.task}: {self._run.learner}, seed {self._run.seed}"
            write_whole(self.folder.curve_file, draw_curves(title, self.progress.history))
        return not self._stop_asked

    def evaluate(self) -> Comparison:
        """Score the kept policy on seeds that the run has never seen."""
        run = self._run
        policy = LearnedPolicy.load(self.folder.policy_file, str(self.folder.path))
        if self._lone_world:
            episodes, seed = run.evaluation.episodes_on(self._offer), run.evaluation.seed
            figures = self._patiently(
                lambda: evaluate(self._session, policy, episodes, seed, math.inf, self._must_stop)
            )
            if figures is None:
                raise UnavailableError("The game did not come back in time for the evaluation.")
            self._session.close()
            logs = tuple(filter(None, [self._session.log_path]))
            result = Comparison(
                self._session.info, policy.name, seed, run.chosen, figures, {}, logs
            )
        else:
            self._session.close()
            about = run.task, run.chosen, policy, run.evaluation, self.folder.log_folder
            result = self._patiently(lambda: compare(self._bridge, *about))
            if result is None:
                raise UnavailableError("The bridge did not come back in time for the evaluation.")
        self.folder.write_evaluation(result.as_json())
        if result.logs:
            # A session that served for everything ends its log with the evaluation.
            last = (
                summaries_of(FlightLog(result.logs[0]))[-1]["episode"] if self._lone_world else None
            )
            write_report(result.logs, self.folder.report_file, last)
        return result

    def close(self) -> None:
        self._session.close()

    def _prepare(self) -> None:
        final, run = self._session.info, self._run
        if not final.spec.reward_weights:
            raise InputError(f"'{run.task}' has no reward to learn from. Train 'cruise', say.")
        self._run = run = run.model_copy(update={"task_settings": dict(final.settings)})
        self._opened_with = run.task_settings
        # Settings for training alone may change the team, and each stage must open.
        stages = []
        for share in (*(change.at for change in run.training.changes), 0.0):
            if not self._lone_world or self._task_settings(share) != self._opened_with:
                self._reopen(share)
            stages.append(self._session.info)
        info = self._session.info
        self._layout = info.spec.layout

        torch.set_num_threads(run.training.threads)
        torch.set_flush_denormal(True)  # Adam's moments decay into them, and they are slow
        learner_type = find_learner(run.learner)
        agent = learner_type.settings_type.parse(run.agent, "Settings under 'agent'")
        self._learner = learner_type(agent, info, run.seed)
        for other in (*stages, final):
            self._policy().check_fits(other)
        if any(transition_type(stage.spec) != transition_type(info.spec) for stage in stages):
            raise InputError("'training.changes' cannot change the team or the reward's terms.")
        if self.folder.checkpoint_file.exists():
            self.progress = load_checkpoint(self.folder.checkpoint_file, self._learner, info.spec)
        elif run.started_from:
            start = learned_policy(run.started_from)
            start.check_fits(info)
            if start.card.network != run.agent["network"]:
                raise InputError("--policy fixes the network. Leave 'agent.network' out.")
            self._learner.start_from(start.actor)
        self._budget = Budget(run.training, self.progress, self._began)

    def _loop(self, on_progress: Callable[[Progress], None]) -> None:
        training, progress = self._run.training, self.progress
        if progress.steps == 0 and self._run.started_from:
            self._patiently(self._validate)  # the policy to beat
        while progress.share < 1 and not self._stop_asked:
            before = progress.share
            self._patiently(self._gather)
            episodes = self._run.evaluation.episodes_on(self._offer)
            self._budget.update(episodes * self._run.task_settings.get("episode_seconds", 0))
            if _passed(before, progress.share, HISTORY_ROWS) and self._experience:
                self._note("training", self._experience.take_figures())
                self._note("agent", self._learner.figures)
            if _passed(before, progress.share, training.validations):
                self._patiently(self._validate)
            # In the game a reset can take minutes, so little must be left unsaved before one.
            slow = self._lone_world and (self._experience is None or self._experience.resets_next)
            self._save_if_older(training.save_seconds / (4 if slow else 1))
            on_progress(progress)

    def _gather(self) -> None:
        share = self.progress.share
        if self._experience is None or self._stage != self._stage_at(share):
            if self._task_settings(share) != self._opened_with:
                self._reopen(share)
            self._stage = self._stage_at(share)
            self.progress.sessions += 1
            entropy = np.random.SeedSequence([self._run.seed, self.progress.sessions])
            seed = 2**63 + int(entropy.generate_state(1, np.uint64)[0]) // 4
            seconds = self._run.training.episode_seconds
            self._experience = Experience(self._session, self._learner, seed, seconds)
        self._experience.gather(self.progress)

    def _validate(self) -> None:
        training, progress = self._run.training, self.progress
        if not training.validations:
            return
        settings, policy = self._task_settings(progress.share), self._policy()
        episodes, seconds = training.validation_episodes, training.validation_seconds
        session = self._session
        if not self._lone_world:
            session = self._open(settings, episodes, "validation")
        elif self._experience:
            self._experience.interrupt()
            self._save_if_older(training.save_seconds / 4)
        try:
            figures = evaluate(session, policy, episodes, VALIDATION_SEED, seconds, self._must_stop)
        finally:
            if session is not self._session:
                session.close()
        if self._must_stop():
            return
        self._note("validation", figures)
        under = {"task": dict(session.info.settings), "episodes": episodes, "seconds": seconds}
        best = progress.best_return if under == progress.best_under else None
        if best is None or figures["return"] > best:
            progress.best_return, progress.best_under = figures["return"], under
            policy.save(self.folder.policy_file)
            self._save()

    def _patiently(self, work: Callable[[], Any]) -> Any:
        """Do `work`, waiting out a lost bridge or game. None if the run ends first."""
        lost_at, reason = None, ""
        while True:
            try:
                if self._session_lost:
                    self._reopen(self.progress.share)
                    self._session_lost = False
                return work()
            except UnavailableError as error:
                self._session_lost = True
                if lost_at is None:
                    lost_at = time.monotonic()
                    self._save()
                if time.monotonic() - lost_at >= self._run.training.patience_seconds:
                    raise
                if str(error) != reason:
                    reason = str(error)
                    log.warning("%s Waiting for it; Ctrl-C saves and stops.", reason)
            if self._must_stop():
                return None
            time.sleep(RETRY_SECONDS)

    def _must_stop(self) -> bool:
        return self._stop_asked or self._budget.out_of_time()

    def _stage_at(self, share: float) -> int:
        return sum(change.at <= share for change in self._run.training.changes)

    def _task_settings(self, share: float) -> dict[str, Any]:
        training = self._run.training
        changes = sorted(training.changes, key=lambda change: change.at)[: self._stage_at(share)]
        return merge(self._run.task_settings, training.task, *(change.task for change in changes))

    def _open(self, settings: dict[str, Any], worlds: int, purpose: str) -> Session:
        request = SessionRequest(
            self._run.task,
            settings,
            worlds=min(worlds, self._offer.max_worlds),
            details=self._lone_world or purpose != "training",
            owner=hashlib.sha256(bytes(self.folder.path.resolve())).hexdigest(),
            labels={"purpose": purpose, "policy": self._run.learner},
            log_dir=self.folder.log_folder if self._lone_world else None,
        )
        return self._bridge.open(request)

    def _reopen(self, share: float) -> None:
        self._session.close()
        self._experience = None
        self._opened_with = self._task_settings(share)
        self._session = self._open(self._opened_with, self._run.training.worlds, "training")

    def _policy(self) -> LearnedPolicy:
        run = self._run
        card = PolicyCard(
            agent=run.learner,
            task=run.task,
            layout=self._layout,
            network=run.agent["network"],
            agents=self._learner.actor.agents,
            task_settings=run.chosen,
            steps=self.progress.steps,
            command=run.command,
            kspfly_version=version("kspfly"),
        )
        return LearnedPolicy(str(self.folder.path), card, self._learner.actor)

    def _note(self, group: str, figures: dict[str, float]) -> None:
        row = {f"{group}/{name}": value for name, value in figures.items()}
        for key, value in row.items():
            self._board.add_scalar(key, value, self.progress.steps)
        self.progress.history.append({"steps": self.progress.steps, **row})

    def _save_if_older(self, seconds: float) -> None:
        if time.monotonic() - self._saved_at > seconds:
            self._save()

    def _save(self) -> None:
        if not all(weights.isfinite().all() for weights in self._learner.actor.parameters()):
            raise KspflyError(
                "Learning has diverged; the last checkpoint is kept. Resume with a lower "
                "agent.learning_rate."
            )
        if self.progress.best_return is None or not self._run.training.validations:
            self._policy().save(self.folder.policy_file)
        spec = self._session.info.spec
        save_checkpoint(self.folder.checkpoint_file, self._learner, spec, self.progress)
        self._saved_at = time.monotonic()


def _passed(before: float, after: float, marks: int) -> bool:
    """Whether one of `marks` evenly spaced points of the run lies in (before, after]."""
    return int(after * marks) > int(before * marks)
