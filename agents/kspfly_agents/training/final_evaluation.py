"""How a run ends: its kept policy is scored on seeds that it has never seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog, write_log
from kspfly.telemetry.report import write_report
from kspfly_agents.evaluation.comparison import Comparison, compare
from kspfly_agents.evaluation.episodes import Flights, fly_episodes
from kspfly_agents.evaluation.ratings import rating_table
from kspfly_agents.policies.base import Policy
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.reconnection import ReconnectingSessions
from kspfly_agents.training.settings import RunSettings


def evaluate_run(
    sessions: ReconnectingSessions,
    run: RunSettings,
    folder: RunFolder,
    pool: Sequence[Policy],
    must_stop: Callable[[], bool],
) -> Comparison:
    """Also leaves the figures, the report, and for self-play the ratings, in the run's folder."""
    policy = LearnedPolicy.load(folder.policy_file, str(folder.path))
    seed = run.evaluation.seed
    if sessions.one_session and not pool:
        session = sessions.ready(sessions.settings)
        episodes = run.evaluation.episodes_on(sessions.offer)
        flights = fly_episodes(session, policy, episodes, seed, math.inf, must_stop)
        sessions.release()
        log = session.log_path and _set_apart(FlightLog(session.log_path), policy.name, flights)
        result = Comparison(
            session.info, policy.name, run.chosen, flights, {}, (log,) if log else ()
        )
    else:
        sessions.release()
        # Self-play is scored against the scripted side, which it has never met.
        bridge = sessions.plain_bridge if pool else sessions.bridge
        about = run.task, run.chosen, policy, run.evaluation, folder.log_folder
        result = compare(bridge, *about, with_baselines=not sessions.in_game)
        if pool and not sessions.in_game:
            result.ratings.extend(
                rating_table(bridge, run.task, run.chosen, [*pool[:-1], policy], seed)
            )
            folder.write_json(folder.ratings_file, result.ratings)
    folder.write_json(folder.evaluation_file, result.as_json())
    if result.logs:
        write_report(result.logs, folder.report_file)
    return result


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
