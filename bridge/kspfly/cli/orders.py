"""What a user types in flight, such as `altitude 3,000 m heading 270`."""

import re
from collections.abc import Mapping

from kspfly.errors import InputError, suggest

HELP = """\
altitude 3000   metres above sea level; or 3 km, or 10,000 ft
speed 180       metres a second through the air; or 650 km/h, or 350 kt
heading 270     degrees from north; or north, east, south or west
hold            keep the present altitude, speed and heading
quit            end the flight, as Ctrl-C does
Several can share a line: altitude 3000 heading 270"""

_GOALS = {"altitude": "altitude", "speed": "airspeed", "heading": "heading"}
_SYNONYMS = {"alt": "altitude", "height": "altitude", "airspeed": "speed", "hdg": "heading"}
_WORDS = (*_GOALS, "hold", "help", "quit")
_EXAMPLES = {"altitude": 3000, "speed": 180, "heading": 270}
_UNITS = {
    "altitude": {"m": 1.0, "km": 1000.0, "ft": 0.3048},
    "speed": {"m/s": 1.0, "km/h": 1 / 3.6, "kt": 1852 / 3600},
    "heading": {"deg": 1.0},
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


def parse(line: str, present: Mapping[str, float]) -> tuple[dict[str, float], set[str]]:
    """The goals on a line, and which of `help` and `quit` it has. `hold` takes `present`."""
    tokens = _TOKEN.findall(line.lower().replace("?", " help "))
    goals: dict[str, float] = {}
    others = set()
    while tokens:
        word = tokens.pop(0)
        word = _SYNONYMS.get(word, word)
        if word not in _WORDS:
            raise InputError(f"There is no command '{word:.40}'. {suggest(word, _WORDS)}")
        if word not in _GOALS:
            others.add(word)
        elif _GOALS[word] in goals:
            raise InputError(f"That line has {word} twice. Give it once.")
        else:
            goals[_GOALS[word]] = _take_value(word, tokens)
    return {**(present if "hold" in others else {}), **goals}, others - {"hold"}


def _take_value(word: str, tokens: list[str]) -> float:
    text, units = tokens.pop(0) if tokens else "", _UNITS[word]
    if word == "heading" and text in _POINTS:
        return _POINTS[text]
    if not _NUMBER.fullmatch(text):
        found = f", not '{text:.40}'" if text else ""
        raise InputError(f"'{word}' needs a number{found}. Try: {word} {_EXAMPLES[word]}")
    unit = _SPELLINGS.get(tokens[0], tokens[0]) if tokens else ""
    if unit in units:
        tokens.pop(0)
    elif any(unit in others for others in _UNITS.values()):
        raise InputError(f"The {word} cannot be in {unit}. Choose from: {', '.join(units)}.")
    if unit != "km" and word != "heading" and re.fullmatch(r"\d{1,2}\.\d{3}", text):
        raise InputError(f"'{text}' can be read in two ways. Write thousands as 3000 or 3,000.")
    value = float(text.replace(",", "")) * units.get(unit, 1.0)
    if word == "heading" and not 0 <= value <= 360:
        raise InputError(f"The heading cannot be {text:.40}. Give degrees from 0 to 360.")
    return value
