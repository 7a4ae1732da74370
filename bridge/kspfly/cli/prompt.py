"""Passing what the user types on to the flight."""

from kspfly.cli import orders
from kspfly.cli.display import say
from kspfly.cli.keyboard import Keyboard
from kspfly.errors import InputError, StateError
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import Session, Step
from kspfly.tasks.goals import GOAL_NAMES, GOALS
from kspfly.tasks.team_orders import DETAILS, spelt


def obey(keyboard: Keyboard, session: Session, step: Step) -> bool:
    """Carry out the lines that are waiting, and say whether the flight is to go on."""
    commands = session.info.spec.commands
    for line in keyboard.lines():
        say(f"> {line}")
        changed: dict[str, float] = {}
        try:
            goals, others, changed = orders.parse(line, _present(step), _aims(step), commands)
            if "quit" in others:
                return False
            if "help" in others:
                say(orders.help_for(commands))
            if goals:
                step = session.command(**goals)
                say(f"Goals: {spelt_goals(step)}.")
        except (InputError, StateError) as error:
            were = ", ".join(f"{goal} {value:,.0f}" for goal, value in changed.items())
            added = f" A number with a sign is added to the goal ({were})." if were else ""
            say(f"Nothing was changed.{added} {error}")
    return True


def _present(step: Step) -> dict[str, float]:
    if "telemetry" not in step.details:
        return {}
    now = Telemetry(step.details["telemetry"][0, 0])
    return {name: float(now[name]) for name in GOAL_NAMES}


def _aims(step: Step) -> dict[str, float]:
    """The first world's goals that are numbers."""
    if step.details.keys() >= set(DETAILS):
        return {"spacing": float(step.details["spacing"][0])}
    if GOALS not in step.details:
        return {}
    return dict(zip(GOAL_NAMES, step.details[GOALS][0].tolist(), strict=False))


def spelt_goals(step: Step) -> str:
    """Of the first world; empty if it has none."""
    if step.details.keys() >= set(DETAILS):
        return spelt(step.details)
    if GOALS not in step.details:
        return ""
    altitude, airspeed, heading = step.details[GOALS][0]
    return f"altitude {altitude:,.0f} m, speed {airspeed:,.0f} m/s, heading {round(heading) % 360}°"
