"""The training loop."""

import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from kspfly.config.settings import merge
from kspfly.errors import InputError, KspflyError, UnavailableError, suggest
from kspfly.session.interface import Bridge
from kspfly_agents.algorithms.registry import find_learner
from kspfly_agents.algorithms.replay_buffer import transition_type
from kspfly_agents.evaluation.comparison import Comparison
from kspfly_agents.evaluation.episodes import FIRST_RESERVED_SEED, evaluate
from kspfly_agents.policies.learned import LearnedPolicy, PolicyCard
from kspfly_agents.policies.loading import find_policy
from kspfly_agents.policies.storage import write_whole
from kspfly_agents.training.budget import Budget
from kspfly_agents.training.checkpoint import load_checkpoint, save_checkpoint
from kspfly_agents.training.collector import Collector
from kspfly_agents.training.curves import draw_curves
from kspfly_agents.training.final_evaluation import judge
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.league import SELF, League
from kspfly_agents.training.plan import learned_policy
from kspfly_agents.training.progress import Progress
from kspfly_agents.training.reconnection import ReconnectingSessions
from kspfly_agents.training.settings import RunSettings

VALIDATION_SEED = FIRST_RESERVED_SEED
HISTORY_ROWS = 100  # in a whole run


class Trainer:
    """Making one checks everything and writes nothing. Use it once, and close it."""

    def __init__(self, bridge: Bridge, run: RunSettings, folder: RunFolder) -> None:
        self._began = time.monotonic()
        self.folder = folder
        self.progress = Progress()
        self._run = run
        self._stop_asked = False
        self._experience: Collector | None = None
        self._stages: dict[int, dict[str, Any]] = {}  # task settings, by the changes that apply
        self._league = None
        opponent = None
        if run.training.opponent == SELF:
            self._league = League(folder.pool_folder, run.training.pool_size, run.seed)
        elif run.training.opponent:
            opponent = find_policy(run.training.opponent)
        asked = find_learner(run.learner).asks_for
        self._access = ReconnectingSessions(bridge, run, folder, self._league or opponent, asked)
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
        pool = self._league.members if self._league else []
        about = self._access, self._run, self.folder, pool, self._must_stop
        if (result := self._patiently(lambda: judge(*about))) is None:
            gone = "game" if self._access.in_game else "bridge"
            raise UnavailableError(f"The {gone} did not come back in time for the evaluation.")
        return result

    def close(self) -> None:
        self._access.let_go()

    def policy(self) -> LearnedPolicy:
        """As it stands now; it goes on changing with the learner."""
        run = self._run
        card = PolicyCard(
            agent=run.learner,
            task=run.task,
            layout=self._spec.layout,
            network=run.agent["network"],
            agents=self._learner.actor.agents,
            task_settings=run.chosen,
            trained_for=self._spec.conditions,
            steps=self.progress.steps,
            command=run.command,
            kspfly_version=version("kspfly"),
        )
        return LearnedPolicy(str(self.folder.path), card, self._learner.actor)

    def _prepare(self) -> None:
        access, run = self._access, self._run
        final = access.session.info
        if not final.spec.reward_weights:
            raise InputError(f"'{run.task}' has no reward to learn from. Train 'cruise', say.")
        if (wanted := run.training.keep_by) not in (known := ["return", *final.spec.score_names]):
            raise InputError(f"'training.keep_by' cannot be '{wanted}'. {suggest(wanted, known)}")
        self._run = run = run.model_copy(update={"task_settings": dict(final.settings)})
        # Only in the game is the session that is open already the one to train in.
        access.settings = run.task_settings if access.one_session else {}
        # Settings for training alone may change the team, and each stage must open.
        shares = (*(change.at for change in run.training.changes), 0.0)
        stages = [access.ready(self._task_settings(share)).info for share in shares]
        info = stages[-1]
        self._spec = info.spec

        torch.set_num_threads(run.training.threads)
        torch.set_flush_denormal(True)  # Adam's moments decay into them, and they are slow
        learner_type = find_learner(run.learner)
        agent = learner_type.settings_type.parse(run.agent, "Settings under 'agent'")
        self._learner = learner_type(agent, info, run.seed)
        for other in (final, *stages):
            self.policy().check_fits(other)
        if any(transition_type(stage.spec) != transition_type(info.spec) for stage in stages):
            raise InputError("'training.changes' cannot change the team or the reward's terms.")
        if self.folder.checkpoint_file.exists():
            self.progress = load_checkpoint(self.folder.checkpoint_file, self._learner, info.spec)
        elif run.started_from:
            start = learned_policy(run.started_from)
            start.check_fits(info)
            start.warn_if_untrained(final)
            # Parsed, because an older card lacks the settings that have come since.
            theirs = learner_type.settings_type.parse({"network": start.card.network}, start.name)
            if theirs.model_dump(mode="json")["network"] != run.agent["network"]:
                raise InputError("--policy fixes the network. Leave 'agent.network' out.")
            self._learner.start_from(start.actor)
        self._budget = Budget(run.training, self.progress, self._began)

    def _loop(self, on_progress: Callable[[Progress], None]) -> None:
        training, progress = self._run.training, self.progress
        episodes = self._run.evaluation.episodes_on(self._access.offer)
        self._grow_pool()
        if progress.steps == 0 and self._run.started_from:
            self._patiently(self._validate)  # the policy to beat
        while progress.share < 1 and not self._stop_asked:
            before = progress.share
            self._patiently(self._gather)
            self._budget.update(episodes * self._run.task_settings.get("episode_seconds", 0))
            self._grow_pool()
            if _passed(before, progress.share, HISTORY_ROWS) and self._experience:
                self._note("training", self._experience.take_figures())
                self._note("agent", self._learner.figures)
            if _passed(before, progress.share, training.validations):
                self._patiently(self._validate)
            # In the game a reset can take minutes, so little must be left unsaved before one.
            slow = self._access.in_game and (not self._experience or self._experience.resets_next)
            self._save_if_older(training.save_seconds / (4 if slow else 1))
            on_progress(progress)

    def _grow_pool(self) -> None:
        if self._league and self._league.is_due(self.progress.share):
            self._league.admit(self.policy())

    def _gather(self) -> None:
        session = self._access.ready(self._task_settings(self.progress.share))
        if self._experience is None or self._experience.session is not session:
            self.progress.sessions += 1
            entropy = np.random.SeedSequence([self._run.seed, self.progress.sessions])
            seed = 2**63 + int(entropy.generate_state(1, np.uint64)[0]) // 4
            self._experience = Collector(session, self._learner, seed, self._run.training)
        self._experience.gather(self.progress)

    def _validate(self) -> None:
        training, progress, access = self._run.training, self.progress, self._access
        if not training.validations:
            return
        settings, policy = self._task_settings(progress.share), self.policy()
        episodes, seconds = training.validation_episodes, training.validation_seconds
        if self._experience and (access.in_game or training.opponent):
            self._experience.interrupt()
            self._save_if_older(training.save_seconds / 4)
        if access.one_session:
            session = access.ready(settings)
        else:
            if access.in_game:
                access.let_go()
            session = access.open(settings, episodes, "validation")
        try:
            figures = evaluate(session, policy, episodes, VALIDATION_SEED, seconds, self._must_stop)
        finally:
            if not access.one_session:
                session.close()
        if self._must_stop():
            return
        self._note("validation", figures)
        under = {"task": dict(session.info.settings), "episodes": episodes, "seconds": seconds}
        if training.keep_by != "return":
            under["keep_by"] = training.keep_by
        best = progress.best_return if _agree(progress.best_under, under) else None
        if best is None or figures[training.keep_by] > best:
            progress.best_return, progress.best_under = figures[training.keep_by], under
            policy.save(self.folder.policy_file)
            self._save()

    def _patiently(self, work: Callable[[], Any]) -> Any:
        return self._access.patiently(work, self._save, self._must_stop)

    def _must_stop(self) -> bool:
        return self._stop_asked or self._budget.out_of_time()

    def _task_settings(self, share: float) -> dict[str, Any]:
        training = self._run.training
        stage = sum(change.at <= share for change in training.changes)
        if stage not in self._stages:
            changes = sorted(training.changes, key=lambda change: change.at)[:stage]
            layers = (change.task for change in changes)
            self._stages[stage] = merge(self._run.task_settings, training.task, *layers)
        return self._stages[stage]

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
            self.policy().save(self.folder.policy_file)
        save_checkpoint(self.folder.checkpoint_file, self._learner, self._spec, self.progress)
        self._saved_at = time.monotonic()


def _agree(earlier: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether two validations compare. A task may have gained settings since the earlier."""
    task = {key: now["task"].get(key) for key in earlier.get("task", ())}
    return earlier == {**now, "task": task}


def _passed(before: float, after: float, marks: int) -> bool:
    """Whether one of `marks` evenly spaced points of the run lies in (before, after]."""
    return int(after * marks) > int(before * marks)
