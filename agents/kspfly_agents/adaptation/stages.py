"""The stages of an adaptation. Each leaves files, from which an interrupted one goes on."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from kspfly.config.settings import FileContent, merge, split_sections
from kspfly.config.yaml_files import read_yaml
from kspfly.connection import connect
from kspfly.errors import InputError
from kspfly.flight.backend import GENERATED
from kspfly.flight.envelope import Point
from kspfly.session.interface import Bridge, BridgeInfo, SessionRequest
from kspfly.telemetry.report import write_report
from kspfly.twin.files import write_twin
from kspfly.twin.fitting import Fitted, fit_twin
from kspfly.twin.recording import LEAST_SECONDS, read_recording
from kspfly_agents.adaptation import flights
from kspfly_agents.adaptation.folder import AdaptationFolder, AdaptationRecord, Verdict
from kspfly_agents.algorithms.registry import find_learner
from kspfly_agents.evaluation.comparison import settings_for
from kspfly_agents.evaluation.episodes import FIRST_RESERVED_SEED, Pilot, evaluate
from kspfly_agents.evaluation.pairs import LEAST_PAIRS, MOST_PAIRS, has_won
from kspfly_agents.evaluation.statistics import mean_of
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.policies.loading import pretrained_for
from kspfly_agents.training.final_evaluation import start_file
from kspfly_agents.training.plan import learned_policy, plan_new_run, plan_resumed_run
from kspfly_agents.training.rehearsal import rehearsed_settings
from kspfly_agents.training.settings import RunSettings
from kspfly_agents.training.trainer import Trainer

UNTRAINED = "untrained"  # as a policy to start from
_REHEARSAL_WEIGHT = 0.02  # unless a recipe has its own
_ELSEWHERE_FLIGHTS, _ELSEWHERE_SECONDS, _UNSEEN = 128, 100.0, 1_000_000
_MOST_FORGOTTEN = 0.05  # of the return away from the twin
# Of the lead's interval. An old policy that fails only now and then widens it, so this asks less.
_CONFIDENCE = 0.8
_MOST_AIDED = 0.1  # of the trial, for a policy that began untrained


def plan_adaptation(
    bridge: Bridge,
    task: str,
    policy: str | None,
    values: Mapping[str, Any],
    **about: Any,
) -> AdaptationRecord:
    """Whatever can be refused is refused here, before anything is flown."""
    offer, simulator = bridge.describe(), connect(task=task)
    if offer.capabilities.modelled:
        raise InputError(
            f"There is nothing to measure in {offer.capabilities.title}, which knows its aircraft. "
            "Use 'kspfly train', or rehearse with 'kspfly emulate' and '--backend ksp'."
        )
    if about["minutes"] * 60 < 1.5 * LEAST_SECONDS:
        raise InputError(f"A twin needs --minutes {1.5 * LEAST_SECONDS / 60:g} or more.")
    offered, shipped = offer.task(task), pretrained_for(task)
    if policy is None:  # ours is a start only if it was made for any aircraft
        general = shipped and shipped.trained_for and not shipped.trained_for.aircraft
        policy = shipped.name if shipped and general else UNTRAINED
    start = None if policy == UNTRAINED else policy
    if not (old := start or (shipped.name if shipped else next(iter(offered.pilots), None))):
        raise InputError(f"'{task}' has no pilot to compare a new one with. Give a --policy.")
    with simulator.open(SessionRequest(task, split_sections(values)[0])) as session:
        spec = session.info.spec
        if (
            len(spec.aircraft) != 1
            or not spec.reward_weights
            or "ground" in session.reset().details
        ):
            raise InputError(
                f"adapt needs a task with a reward and one aircraft that stays in the air, which "
                f"'{task}' is not. Try cruise or tracking."
            )
        if start:
            learned_policy(start).check_fits(session.info)
    _plan_run(simulator.describe(), task, start, values, 0)
    return AdaptationRecord(
        task=task, backend=offer.backend, started_from=start, old_pilot=old, values=values, **about
    )


def _plan_run(
    offer: BridgeInfo, task: str, start: str | None, values: Mapping[str, Any], seed: int
) -> RunSettings:
    run = plan_new_run(offer, task, values, seed=seed, policy=start, adapting=True)
    settled = run.training.rehearsal.weight or "weight" in (values.get("training") or {}).get(
        "rehearsal", {}
    )
    if start and find_learner(run.learner).rehearses and not settled:
        values = merge(values, {"training": {"rehearsal": {"weight": _REHEARSAL_WEIGHT}}})
        return _plan_run(offer, task, start, values, seed)
    return run


class Adaptation:
    """Call the stages in order. Each takes what shows its progress, from 0 to 1."""

    def __init__(self, bridge: Bridge, folder: AdaptationFolder, record: AdaptationRecord) -> None:
        self.folder, self.record = folder, record
        self.stopped = False
        self._bridge, self._simulator = bridge, connect(task=record.task)
        self._trainer: Trainer | None = None

    def ask_to_stop(self) -> None:
        self.stopped = True
        if self._trainer:
            self._trainer.ask_to_stop()

    def measure(self, show: Callable[[float], None]) -> None:
        wanted, logs = 60 * self.record.minutes, self.folder.measurements
        have = read_recording(logs) if logs else None
        flown = have.seconds + have.left_out if have else 0.0
        if flown < wanted - 5:
            seed, on_flown = self.record.seed + len(logs), self._counting(show, flown, wanted)
            flights.measure(
                self._bridge, wanted - flown, seed, self.folder.measurements_folder, on_flown
            )

    def fit(self) -> Fitted:
        fitted = fit_twin(read_recording(self.folder.measurements), self.record.aircraft, "twin")
        write_twin(fitted, self.folder.twin_file, self.folder.twin_picture)
        return fitted

    @contextmanager
    def trainer(self) -> Iterator[Trainer]:
        with closing(Trainer(self._simulator, self._run(), self.folder)) as self._trainer:
            yield self._trainer

    def try_out(self, show: Callable[[float], None]) -> None:
        folder, task = self.folder, self.record.task
        new = LearnedPolicy.load(folder.policy_file, "adapted")
        if self.record.started_from and not self.record.elsewhere:
            self._note(elsewhere=[self._return_elsewhere(each) for each in (self._old(), new)])
        settings = settings_for(new, task, self._bridge.describe(), {})
        covered = read_yaml(folder.twin_file)["fit"]["covered"]
        home = Point(sum(covered["altitude"]) / 2, sum(covered["airspeed"]) / 2)
        each = 4 * flights.LEG_SECONDS
        on_flown = self._counting(show, each * len(self.record.pairs), each * MOST_PAIRS)
        trial = flights.Trial(
            self._bridge, task, settings, home, covered["airspeed"], folder.log_folder, on_flown
        )
        while self._verdict() is None:
            pairs, first_seed = self.record.pairs, MOST_PAIRS * self.record.seed
            if not (pair := trial.fly_pair((self._old(), new), first_seed + len(pairs))):
                return
            self._note(pairs=[*pairs, pair])
        show(1.0)

    def decide(self) -> Verdict:
        """From now on the folder's policy is the one to fly."""
        folder, verdict = self.folder, self._verdict()
        assert verdict
        if not verdict.kept:
            if not folder.rejected_file.exists():
                folder.policy_file.replace(folder.rejected_file)
            if self.record.started_from:
                shutil.copyfile(start_file(folder), folder.policy_file)
        if logs := sorted(folder.log_folder.glob("*.parquet")):
            write_report(logs, folder.report_file)
        self._note(verdict=verdict)
        return verdict

    def _run(self) -> RunSettings:
        offer, record = self._simulator.describe(), self.record
        if self.folder.settings_file.exists():
            return plan_resumed_run(offer, self.folder.read_settings(), {})
        values = merge(record.values, {"aircraft": FileContent(read_yaml(self.folder.twin_file))})
        return _plan_run(offer, record.task, record.started_from, values, record.seed)

    def _return_elsewhere(self, pilot: Pilot) -> float:
        """Under the settings that were rehearsed, but on other seeds and generated aircraft."""
        start = LearnedPolicy.load(start_file(self.folder), "the starting policy")
        settings = rehearsed_settings(self.folder.read_settings(), start)[-1]
        if GENERATED in settings:
            settings = merge(settings, {GENERATED: {"first": _UNSEEN}})
        request = SessionRequest(self.record.task, settings, _ELSEWHERE_FLIGHTS)
        with self._simulator.open(request) as session:
            flights = _ELSEWHERE_FLIGHTS, FIRST_RESERVED_SEED, _ELSEWHERE_SECONDS
            return evaluate(session, pilot, *flights)["return"]

    def _verdict(self) -> Verdict | None:
        """None while it takes another pair of flights to tell."""
        record, (before, after) = self.record, self.record.elsewhere or (0.0, 0.0)
        if after < before - _MOST_FORGOTTEN * abs(before):
            return Verdict(kept=False, reason="it has forgotten too much of its envelope")
        if len(pairs := record.pairs) < LEAST_PAIRS:
            return None
        leads = np.array([new - old for old, new in (pair.reward for pair in pairs)])
        lead = mean_of(leads, _CONFIDENCE)
        if record.started_from:
            if (won := has_won(lead, len(pairs))) is None:
                return None
            how = "flew" if won else "did not fly"
            return Verdict(kept=won, reason=f"it {how} clearly better than {record.old_pilot}")
        # With no policy to lose, it need only be fit to fly.
        if (aided := np.mean([pair.supervised[1] for pair in pairs])) > _MOST_AIDED:
            return Verdict(kept=False, reason=f"it flew only {1 - aided:.0%} of the trial itself")
        how = (
            "better than" if lead.low > 0 else "worse than" if lead.high < 0 else "about as well as"
        )
        return Verdict(
            kept=True, reason=f"it learned to fly from nothing, {how} {record.old_pilot}"
        )

    def _old(self) -> Pilot:
        name = self.record.old_pilot
        if self.record.started_from:  # whose file may have changed since
            return LearnedPolicy.load(start_file(self.folder), name)
        scripted = name in self._simulator.describe().task(self.record.task).pilots
        return name if scripted else learned_policy(name)

    def _counting(
        self, show: Callable[[float], None], flown: float, whole: float
    ) -> flights.OnFlown:
        def on_flown(seconds: float) -> bool:
            nonlocal flown
            flown += seconds
            show(min(flown / whole, 1.0))
            return not self.stopped

        return on_flown

    def _note(self, **found: Any) -> None:
        self.record = AdaptationRecord.parse(dict(self.record) | found, "The adaptation")
        self.folder.write_record(self.record)
