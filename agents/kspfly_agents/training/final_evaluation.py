"""How a run ends: its kept policy is scored on seeds that it has never seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kspfly.policies.base import Policy
from kspfly.session.interface import Session
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog, write_log
from kspfly.telemetry.report import write_report
from kspfly_agents.evaluation.comparison import Comparison, compare
from kspfly_agents.evaluation.episodes import Flights, fly_episodes
from kspfly_agents.evaluation.pairs import joined
from kspfly_agents.evaluation.ratings import rating_table
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.reconnection import ReconnectingSessions
from kspfly_agents.training.settings import RunSettings

STARTING = "starting policy"  # as a baseline
_OWN_SHARE = 0.45  # of the time that is left, where the starting policy must fly as long


def start_file(folder: RunFolder) -> Path:
    """A copy of the policy that the run began with, since the original may change or go."""
    return folder.path / "start.safetensors"


def evaluate_run(
    sessions: ReconnectingSessions,
    run: RunSettings,
    folder: RunFolder,
    pool: Sequence[Policy],
    must_stop: Callable[[], bool],
    seconds_left: Callable[[], float],
) -> Comparison:
    """Also leaves the figures, the report, and for self-play the ratings, in the run's folder."""
    policy = LearnedPolicy.load(folder.policy_file, str(folder.path))
    seed, start = run.evaluation.seed, start_file(folder)
    unchanged = start.exists() and policy.card.steps == 0
    rivals = {}
    if start.exists() and not unchanged:
        rivals[STARTING] = LearnedPolicy.load(start, STARTING)
    if sessions.one_session and not pool:
        session = sessions.ready(sessions.settings)
        episodes = run.evaluation.episodes_on(sessions.offer)
        spared = (1 - _OWN_SHARE) * seconds_left() if rivals else -math.inf

        def time_is_up() -> bool:
            return must_stop() or seconds_left() < spared

        flights = fly_episodes(session, policy, episodes, seed, math.inf, time_is_up)
        cut_short = time_is_up()
        sessions.release()
        log = session.log_path and _set_apart(FlightLog(session.log_path), policy.name, flights)
        logs, baselines = [log], {}
        for name, rival in rivals.items():
            with sessions.open(sessions.settings, 1, "evaluation", name) as other:
                baselines[name] = _fly_likewise(other, rival, flights, cut_short, must_stop)
            logs.append(other.log_path)
        found = tuple(filter(None, logs))
        result = Comparison(session.info, policy.name, run.chosen, flights, baselines, found)
    else:
        sessions.release()
        # Self-play is scored against the scripted side, which it has never met.
        bridge = sessions.plain_bridge if pool else sessions.bridge
        about = run.task, run.chosen, policy, run.evaluation, folder.log_folder
        result = compare(bridge, *about, with_baselines=not sessions.in_game, rivals=rivals)
        if pool and not sessions.in_game:
            result.ratings.extend(
                rating_table(bridge, run.task, run.chosen, [*pool[:-1], policy], seed)
            )
            folder.write_json(folder.ratings_file, result.ratings)
    if unchanged:  # so its flights are the starting policy's too
        result = replace(
            result, baseline_flights={STARTING: result.flights, **result.baseline_flights}
        )
    folder.write_json(folder.evaluation_file, result.as_json())
    if result.logs:
        write_report(result.logs, folder.report_file)
    return result


def _fly_likewise(
    session: Session,
    policy: Policy,
    model: Flights,
    cut_short: bool,
    must_stop: Callable[[], bool],
) -> Flights:
    """The same episodes, and the last for no longer if the clock cut the `model`'s short."""
    *whole, last = model.rows()
    limits = [math.inf] * len(whole) + [last["seconds"] if cut_short else math.inf]
    return joined(
        [
            fly_episodes(session, policy, 1, model.seed + episode, seconds, must_stop)
            for episode, seconds in enumerate(limits)
        ]
    )


def _set_apart(shared: FlightLog, policy: str, flights: Flights) -> Path | None:
    """The evaluation that ends a log of training, as a log of its own that agrees with it."""
    told = {row["seed"]: row for row in flights.rows()}
    rows = [row for row in summaries_of(shared) if row["seed"] in told and row["steps"]]
    if not rows:
        return None
    # A flight that the game broke off was flown again. One that the clock cut short counts.
    counted = {row["seed"]: row for row in rows}
    for row in rows:
        row["scored"] = row is counted[row["seed"]]
    columns = shared.metadata.score_columns
    for seed, row in counted.items():
        row |= {name: told[seed][name.removeprefix("score_")] for name in columns}
    numbers = pa.array([row["episode"] for row in rows])
    results = {key: [row[key] for row in rows] for key in rows[0]}
    results["episode"] = list(range(len(rows)))

    def batches() -> Iterator[pa.RecordBatch]:
        at = shared.schema.get_field_index("episode")
        for batch in shared.batches():
            renumbered = pc.index_in(batch["episode"], numbers).cast(pa.int64())
            if len(
                own := batch.set_column(at, "episode", renumbered).filter(renumbered.is_valid())
            ):
                yield own

    labels = shared.metadata.labels | {"purpose": "evaluation", "policy": policy}
    about = {"purpose": "evaluation", "policy": policy, "labels": labels, "seed": flights.seed}
    metadata = shared.metadata.model_copy(update=about)
    path = shared.path.with_name(f"{metadata.file_stem}.parquet")
    write_log(path, metadata, shared.schema, batches(), results)
    return path
