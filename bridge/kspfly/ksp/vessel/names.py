"""Vessels' names as the player sees them. kRPC gives a stock craft's as a tag to translate."""

import re
from collections import Counter

_STOCK_AIRCRAFT = {
    "#autoLOC_501174": "Aeris 3A",
    "#autoLOC_501176": "Aeris 4A",
    "#autoLOC_501178": "Albatross 3",
    "#autoLOC_501184": "Dove",
    "#autoLOC_501186": "Gull",
    "#autoLOC_501188": "Mallard",
    "#autoLOC_501190": "Osprey",
    "#autoLOC_501194": "Ravenspear Mk1",
    "#autoLOC_501196": "Ravenspear Mk3",
    "#autoLOC_501198": "Ravenspear Mk4",
    "#autoLOC_501200": "Rocket-power VTOL",
    "#autoLOC_501202": "Satellite Launcher",
    "#autoLOC_501204": "Skywinder AE1",
    "#autoLOC_501206": "Stearwing A300",
    "#autoLOC_501208": "Stratolauncher",
    "#autoLOC_501210": "Thunderbird",
    "#autoLOC_501212": "Velociteze",
    "#autoLOC_501218": "Dynawing",
    "#autoLOC_501234": "Learstar A1",
    "#autoLOC_501246": "Slim Shuttle",
}


def shown(name: str) -> str:
    """In English. Any other tag stays as it is."""
    return re.sub(r"#autoLOC_\d+", lambda tag: _STOCK_AIRCRAFT.get(tag[0], tag[0]), name)


def listed(titles: list[str]) -> str:
    """The titles of some parts, for a sentence."""
    counted = [f"{n} of {title}" if n > 1 else title for title, n in Counter(titles).items()]
    return ", ".join(counted[:5]) + f" and {len(counted) - 5} more" * (len(counted) > 5)
