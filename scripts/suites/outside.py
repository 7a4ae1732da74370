"""The shipped pilots on JSBSim's aircraft, whose physics is not ours, beside `autopilot`."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from kspfly.errors import InputError
from kspfly.jsbsim.backend import JsbsimProvider
from kspfly.jsbsim.models import names
from kspfly.jsbsim.settings import JsbsimSettings
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly_agents import load_policy
from kspfly_agents.evaluation import episodes
from suites.page import percent, show, table
from suites.run import Run

SEED = 100_000
POLICY, AUTOPILOT = "Policy", "`autopilot`"
Scores = dict[str, np.ndarray]  # by name, each (flights,)


@cache
def _flyable(quick: bool) -> tuple[dict[str, JsbsimProvider], list[str]]:
    """By aircraft, and the names of those that do not load or trim."""
    providers, refused = {}, []
    for name in ("f15", "fokker100") if quick else names():
        try:
            providers[name] = JsbsimProvider(JsbsimSettings(aircraft=name))
        except InputError:
            refused.append(name)
    return providers, refused


def _fly(
    run: Run, provider: JsbsimProvider, request: SessionRequest, start: dict[str, Any]
) -> dict[str, Scores]:
    """Both pilots' scores on the same flights, by their columns' headings."""
    pilots, scores = {POLICY: load_policy(run.pilot(request.task)), AUTOPILOT: "autopilot"}, {}
    for heading, pilot in pilots.items():
        with LocalBridge(provider).open(request) as session:
            for step in episodes.fly(session, pilot, run.first_seed(SEED), start):
                columns = step.details.get("scores")
            scores[heading] = dict(zip(session.info.spec.score_names, columns.T, strict=True))
    return scores


def _successes(*flights: Scores) -> str:
    held, crashes = (
        np.concatenate([each[name] for each in flights]) for name in ("success", "crashes")
    )
    return f"{held.sum():.0f} of {len(held)} ({crashes.sum():.0f})"


def tracking(run: Run) -> Iterator[str]:
    (providers, refused), request = (
        _flyable(run.quick),
        SessionRequest("tracking", {}, run.size(4, 1)),
    )
    rows, flown = [], []
    for name, provider in providers.items():
        altitude, airspeed = provider.usual[:2]
        flown.append(_fly(run, provider, request, {"altitude": altitude, "airspeed": airspeed}))
        cells = {heading: _successes(scores) for heading, scores in flown[-1].items()}
        rows.append({"Aircraft": name, "Start": f"{altitude:,.0f} m, {airspeed:.0f} m/s", **cells})
    show(rows)
    totals = {heading: _successes(*(each[heading] for each in flown)) for heading in flown[0]}
    missed = [
        row
        for row, both in zip(rows, flown, strict=True)
        if not all(scores["success"].all() for scores in both.values())
    ]
    yield table([{"Aircraft": f"**All {len(rows)}**", "Start": "", **totals}, *missed])
    yield f"Another {len(refused)} do not load or do not trim: {', '.join(refused)}."


def cruise(run: Run) -> Iterator[str]:
    rows, request = [], SessionRequest("cruise", {"cut_off": False}, run.size(2, 1))
    for name, provider in _flyable(run.quick)[0].items():
        try:
            flown = _fly(run, provider, request, {})
        except InputError:  # it cannot fly the task's starts
            continue
        cells = {
            heading: f"{percent(scores['in_band'].mean(), 0)} ({scores['crashes'].sum():.0f})"
            for heading, scores in flown.items()
        }
        rows.append({"Aircraft": name, **cells})
    yield table(rows)


PARTS = [tracking, cruise]
