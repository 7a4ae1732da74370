"""A log as Tacview ACMI 2.2. Episodes follow one another, each with objects of its own."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.angles import wrapped
from kspfly.flight.telemetry import FIELDS
from kspfly.numerics.arrays import Floats
from kspfly.telemetry import acmi_combat
from kspfly.telemetry.episodes import Episode, episodes_of
from kspfly.telemetry.files import whole_file
from kspfly.telemetry.flat_map import unrolled
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.metadata import Metadata

EARTH_RADIUS = 6_371_000.0  # m
_PAUSE_SECONDS = 5.0  # between episodes
_PROPERTIES = {
    "TAS": "airspeed",
    "Mach": "mach",
    "AOA": "angle_of_attack",
    "AOS": "sideslip",
    "Throttle": "throttle",
    "FuelWeight": "fuel",
    "PitchControlInput": "stick_pitch",
    "RollControlInput": "stick_roll",
    "YawControlInput": "stick_yaw",
}
# Longitude, latitude, altitude, roll, pitch, yaw, U, V and the heading on the flat map.
_UPDATE = "T={:.7f}|{:.7f}|{:.2f}|{:.2f}|{:.2f}|{:.2f}|{:.2f}|{:.2f}|{:.2f}," + ",".join(
    f"{name}={{:.6g}}" for name in _PROPERTIES
)


def write_acmi(
    log: FlightLog, path: Path, episode: int | None = None, true_scale: bool = False
) -> None:
    """`true_scale` swaps Kerbin's degrees for those of the same track laid on Earth's equator."""
    metadata = log.metadata
    if not metadata.aircraft:
        raise InputError(f"The task '{metadata.task}' has no aircraft to show. Export it as CSV.")
    start, new_id = 0.0, map("{:x}".format, itertools.count(1)).__next__
    combat = acmi_combat.COLUMNS if acmi_combat.is_in(metadata) else ()
    with whole_file(path) as file:
        file.writelines(f"{line}\n".encode() for line in _header(metadata))
        for flight in episodes_of(log, [*FIELDS, *combat]):
            if episode in (None, flight.number):
                lines = _frames(flight, metadata, start, new_id, true_scale)
                file.writelines(f"{line}\n".encode() for line in lines)
                start += flight["elapsed"][-1, 0] + _PAUSE_SECONDS


def _text(text: str) -> str:
    """The format cannot escape a backslash, so one that would escape something becomes a slash."""
    text = re.sub(r"\\(?=,|\s*$)", "/", "\n".join(text.splitlines()), flags=re.MULTILINE)
    return text.rstrip().replace(",", "\\,").replace("\n", "\\\n")


def _header(metadata: Metadata) -> Iterator[str]:
    yield from ("FileType=text/acmi/tacview", "FileVersion=2.2")
    yield f"0,ReferenceTime={metadata.started:%Y-%m-%dT%H:%M:%SZ}"
    yield f"0,RecordingTime={metadata.started:%Y-%m-%dT%H:%M:%SZ}"
    yield f"0,DataSource={'Kerbal Space Program' if metadata.live else 'kspfly'}"
    yield f"0,DataRecorder=kspfly {_text(metadata.versions.get('kspfly', ''))}"
    yield f"0,Title={_text(metadata.task)}"
    if metadata.policy:
        yield f"0,Author={_text(metadata.policy)}"
    if metadata.incomplete:
        yield f"0,Comments={_text(metadata.incomplete)}"


def _frames(
    episode: Episode, metadata: Metadata, start: float, new_id: Callable[[], str], true_scale: bool
) -> Iterator[str]:
    count = len(metadata.aircraft)
    ids = [new_id() for _ in range(count)]
    values = _values(episode, metadata, true_scale)
    usable = np.asarray(np.isfinite(values).all(axis=-1))
    crashed = episode["crashed"] > 0
    introductions = {
        index: f",Type=Air+FixedWing,Name={_text(episode.models[index] or name)}"
        f",Pilot={_text(name)},Group=episode {episode.number},Color={_colour(index, metadata)}"
        for index, name in enumerate(metadata.aircraft)
    }
    combat, wrecked = None, set()
    if values.shape[1] > count:
        sides = [_colour(index, metadata) for index in range(count)]
        combat = acmi_combat.Combat(episode, values, ids, sides, new_id)
    for step, elapsed in enumerate(episode["elapsed"][:, 0]):
        yield f"#{start + elapsed:.3f}"
        for index, numbers in enumerate(values[step, :count].tolist()):
            if usable[step, index] and index not in wrecked:
                yield f"{ids[index]},{_UPDATE.format(*numbers)}{introductions.pop(index, '')}"
                if combat and not combat.health[step, index]:
                    wrecked.add(index)
                elif crashed[step, index]:
                    wrecked.add(index)
                    yield f"0,Event=Destroyed|{ids[index]}|"
        yield from combat.lines(step) if combat else ()
    yield f"#{start + elapsed + _PAUSE_SECONDS / 2:.3f}"
    yield from (f"-{each}" for each in (combat.leftovers() if combat else ()))
    yield from (f"-{ids[index]}" for index in range(count) if index not in introductions)


def _colour(index: int, metadata: Metadata) -> str:
    team = metadata.aircraft[index].partition("_")[0]
    if team in ("red", "blue"):
        return team.title()
    return "Blue" if index < len(metadata.agents) else "Orange"


def _values(episode: Episode, metadata: Metadata, true_scale: bool) -> Floats:
    """(steps, the aircraft and then any bases, the fields of an update)."""
    count = len(metadata.aircraft)
    of = {name: episode[name][:, :count] for name in FIELDS}
    if "detail_bases" in episode.columns:
        bases = acmi_combat.base_places(episode)
        of = {name: np.pad(column, ((0, 0), (0, 2))) for name, column in of.items()}
        for axis, name in enumerate(("latitude", "longitude", "altitude")):
            of[name][:, count:] = bases[..., axis]
    east, north, twist = unrolled(
        of["latitude"], of["longitude"], of["altitude"], metadata.planet.radius
    )
    heading = (of["heading"] + twist) % 360
    longitude, latitude, yaw = of["longitude"], of["latitude"], of["heading"]
    if true_scale:  # by Mercator's projection, which keeps shapes and headings
        longitude = wrapped(np.degrees(east / EARTH_RADIUS))
        latitude, yaw = np.degrees(np.arctan(np.sinh(north / EARTH_RADIUS))), heading
    pose = [longitude, latitude, of["altitude"], of["roll"], of["pitch"], yaw, east, north, heading]
    return np.stack([*pose, *(of[name] for name in _PROPERTIES.values())], axis=-1)
