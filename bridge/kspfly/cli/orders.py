"""What a user types in flight, such as `altitude 3,000 m heading 270` or `echelon spacing 100`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kspfly.errors import InputError, suggest
from kspfly.tasks.team_orders import BREAK, REJOIN, SHAPE_NAMES

# For each goal that a task may take: the words for it, an example, and its help.
_WAYS = {
    "altitude": (("altitude",), "altitude 3000", "metres above sea level; or 3 km, or 10,000 ft"),
    "airspeed": (
        ("speed",),
        "speed 180",
        "metres a second through the air; or 650 km/h, or 350 kt",
    ),
    "heading": (
        ("heading", "hold"),
        "heading 270",
        "degrees from north; or north, east, south or west\n"
        "hold            keep the present altitude, speed and heading",
    ),
    "shape": (("shape", *SHAPE_NAMES), "echelon", "or wedge, line abreast or trail"),
    "spacing": (("spacing",), "spacing 100", "metres from one slot to the next"),
    "order": ((BREAK, REJOIN), "break", "spread far apart\nrejoin          come back"),
}
_CHANGES = {
    "altitude": "altitude +500",
    "airspeed": "speed -20",
    "heading": "heading +30",
    "spacing": "spacing +20",
}
_GOALS = {word: goal for goal, (words, *_) in _WAYS.items() for word in words if word != "hold"}
_SYNONYMS = {"alt": "altitude", "height": "altitude", "airspeed": "speed", "hdg": "heading"}
_SYNONYMS |= {"abreast": "line_abreast", "join": REJOIN, "formation": "shape"}
_LENGTHS = {"m": 1.0, "km": 1000.0, "ft": 0.3048}
_UNITS = {
    "altitude": _LENGTHS,
    "speed": {"m/s": 1.0, "km/h": 1 / 3.6, "kt": 1852 / 3600},
    "heading": {"deg": 1.0},
    "spacing": _LENGTHS,
}
_SPELLINGS = {
    **dict.fromkeys(("metres", "meters"), "m"),
    **dict.fromkeys(("knots", "kts"), "kt"),
    **dict.fromkeys(("°", "degrees"), "deg"),
    "feet": "ft",
}
_POINTS = {"north": 0.0, "east": 90.0, "south": 180.0, "west": 270.0}
_TOKEN = re.compile(r"[-+]?\.?\d+(?:[.,]\d+)*|[^\s\d,;=:.]+")
_NUMBER = re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?(?<=\d)")
_NO_GOALS = "This task takes no goals."


class Orders(NamedTuple):
    """What a line says."""

    goals: dict[str, float | str]
    others: set[str]  # of `help` and `quit`
    changed: dict[str, float]  # the goals that a signed number changes, as they were


def hint(commands: Sequence[str]) -> str:
    examples = [_WAYS[goal][1] for goal in commands if goal in _WAYS]
    others = [word for word in ("hold", REJOIN) if word in _words(commands)]
    return f"Type {', '.join([*examples, *others, 'help'])} or quit, and press Enter."


def help_for(commands: Sequence[str]) -> str:
    ways = [_WAYS[goal][1:] for goal in commands if goal in _WAYS]
    lines = [f"{example:<15} {text}" for example, text in ways]
    lines.append("quit            end the flight, as Ctrl-C does")
    if changes := [example for goal, example in _CHANGES.items() if goal in commands]:
        lines.append(f"A number with a sign changes the goal by that much: {', '.join(changes)}")
    shared = " ".join(example for example, _ in ways[:2])
    return "\n".join([*lines, f"Several can share a line: {shared}" if ways else _NO_GOALS])


def parse(
    line: str, present: Mapping[str, float], aims: Mapping[str, float], commands: Sequence[str]
) -> Orders:
    """`hold` takes the `present` flight. A number with a sign changes one of the `aims`."""
    line = re.sub(r"line[\s-]+abreast", "line_abreast", line.lower().replace("?", " help "))
    tokens, words = (
        [_SYNONYMS.get(token, token) for token in _TOKEN.findall(line)],
        _words(commands),
    )
    goals: dict[str, float | str] = {}
    changes: dict[str, float] = {}
    others = set()
    while tokens:
        word = tokens.pop(0)
        if word not in words:
            if not commands:
                raise InputError(f"{_NO_GOALS} Type quit to end the flight.")
            raise InputError(f"There is no command '{word:.40}'. {suggest(word, words)}")
        if word == "shape":  # which can be left out
            if not tokens:
                raise InputError(f"'shape' needs a name. Choose from: {', '.join(SHAPE_NAMES)}.")
        elif word not in _GOALS:
            others.add(word)
        elif (goal := _GOALS[word]) in goals:
            raise InputError(
                f"That line has the {word if word in _UNITS else goal} twice. Give it once."
            )
        elif word in _UNITS:
            signed = bool(tokens) and tokens[0][0] in "+-"
            goals[goal] = value = _take_value(word, tokens, signed)
            if signed:
                changes[goal] = value
        else:
            goals[goal] = word
    held = present if "hold" in others else {}
    if unknown := changes.keys() - {*aims, *held}:
        raise InputError(f"This task shows no {min(unknown)} goal to change. Leave the sign out.")
    changed = {goal: {**aims, **held}[goal] for goal in changes}
    for goal, value in changed.items():
        value += changes[goal]
        goals[goal] = value % 360 if goal == "heading" else value
    return Orders({**held, **goals}, others - {"hold"}, changed)


def _words(commands: Sequence[str]) -> list[str]:
    return [word for goal in commands if goal in _WAYS for word in _WAYS[goal][0]] + [
        "help",
        "quit",
    ]


def _take_value(word: str, tokens: list[str], signed: bool) -> float:
    text, units = tokens.pop(0) if tokens else "", _UNITS[word]
    if word == "heading" and text in _POINTS:
        return _POINTS[text]
    if not _NUMBER.fullmatch(text):
        found = f", not '{text:.40}'" if text else ""
        raise InputError(f"'{word}' needs a number{found}. Try: {_WAYS[_GOALS[word]][1]}")
    unit = _SPELLINGS.get(tokens[0], tokens[0]) if tokens else ""
    if unit in units:
        tokens.pop(0)
    elif any(unit in others for others in _UNITS.values()):
        raise InputError(f"The {word} cannot be in {unit}. Choose from: {', '.join(units)}.")
    if unit != "km" and word != "heading" and re.fullmatch(r"[-+]?\d{1,2}\.\d{3}", text):
        raise InputError(f"'{text}' can be read in two ways. Write thousands as 3000 or 3,000.")
    value = float(text.replace(",", "")) * units.get(unit, 1.0)
    if word == "heading" and abs(value) > 360:
        fault = "change by" if signed else "be"
        raise InputError(f"The heading cannot {fault} {text:.40}. Give degrees from 0 to 360.")
    return value
