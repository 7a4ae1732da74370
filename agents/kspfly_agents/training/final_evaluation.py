"""How a run ends: its kept policy is scored on seeds that it has never seen."""

import math
from collections.abc import Callable, Sequence

from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.report import write_report
from kspfly_agents.evaluation.comparison import Comparison, compare
from kspfly_agents.evaluation.episodes import fly_episodes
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
    seed, episode = run.evaluation.seed, None
    if sessions.one_session and not pool:
        session = sessions.ready(sessions.settings)
        episodes = run.evaluation.episodes_on(sessions.offer)
        flights = fly_episodes(session, policy, episodes, seed, math.inf, must_stop)
        sessions.release()
        logs = tuple(filter(None, [session.log_path]))
        result = Comparison(session.info, policy.name, run.chosen, flights, {}, logs)
        # A session that served for everything ends its log with the evaluation.
        episode = summaries_of(FlightLog(logs[0]))[-1]["episode"] if logs else None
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
        write_report(result.logs, folder.report_file, episode)
    return result
