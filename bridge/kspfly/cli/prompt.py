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
    now = Telemetry(step.details["telemetry"][0, 0])
    commands, present = session.info.spec.commands, {name: float(now[name]) for name in GOAL_NAMES}
    for line in keyboard.lines():
        say(f"> {line}")
        try:
            goals, others = orders.parse(line, present, commands)
            if "quit" in others:
                return False
            if "help" in others:
                say(orders.help_for(commands))
            if goals:
                say(f"Goals: {spelt_goals(session.command(**goals))}.")
        except (InputError, StateError) as error:
            say(f"Nothing was changed. {error}")
    return True


def spelt_goals(step: Step) -> str:
    """Of the first world; empty if it has none."""
    if step.details.keys() >= set(DETAILS):
        return spelt(step.details)
    if GOALS not in step.details:
        return ""
    altitude, airspeed, heading = step.details[GOALS][0]
    return f"altitude {altitude:,.0f} m, speed {airspeed:,.0f} m/s, heading {round(heading) % 360}°"
