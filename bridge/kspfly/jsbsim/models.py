"""Loading JSBSim's own aircraft, so that they print nothing, write no file and open no socket."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import jsbsim
import numpy as np
from numpy.typing import ArrayLike

from kspfly.errors import InputError, suggest
from kspfly.flight.air import ADIABATIC_INDEX, GAS_CONSTANT, Air
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.numerics.arrays import Floats

FOOT, POUND = 0.3048, 0.45359237  # m, kg
POUND_FORCE = POUND * STANDARD_GRAVITY  # N
PSF = POUND_FORCE / FOOT**2  # Pa
SUBSTEPS = 2  # in a tick; its models are written for about 120 Hz

_ROOT = Path(jsbsim.get_default_root_dir())
_SILENCE = jsbsim.FGLogger()
_AIR_ALTITUDES = np.arange(-500.0, 80_001.0, 100.0)  # m


def silence() -> None:
    """JSBSim keeps a logger for each thread, so whichever thread calls it must come here first."""
    jsbsim.set_logger(_SILENCE)


@cache
def names() -> tuple[str, ...]:
    """Of the aircraft that have an engine."""
    files = (folder / f"{folder.name}.xml" for folder in sorted((_ROOT / "aircraft").iterdir()))
    return tuple(
        file.stem
        for file in files
        if file.is_file() and ElementTree.parse(file).find("propulsion/engine") is not None
    )


def load(name: str) -> jsbsim.FGFDMExec:
    """A new flight dynamics model, from a private copy of the aircraft's folder."""
    if name not in names():
        cure = suggest(name, names())
        raise InputError(f"JSBSim has no powered aircraft '{name:.60}'. {cure}", "jsbsim.aircraft")
    fdm = _blank()
    with TemporaryDirectory(prefix="kspfly-") as private:
        file = shutil.copytree(_ROOT / "aircraft" / name, Path(private, name)) / f"{name}.xml"
        model = ElementTree.parse(file)
        # Only at the top do these name ports and files. Deeper down they wire up the controls.
        for element in (*model.findall("input"), *model.findall("output")):
            model.getroot().remove(element)
        _connect_tanks(model.getroot())
        model.write(file)
        fdm.set_aircraft_path(private)
        if not fdm.load_model(name):
            raise jsbsim.BaseError("its files do not load")
    return fdm


def _connect_tanks(model: ElementTree.Element) -> None:
    """Some wait for a crew to pump their fuel across. The Concorde would flame out in seconds."""
    fed = {int(feed.text or 0) for feed in model.findall("propulsion/engine/feed")}
    for index, tank in enumerate(model.findall("propulsion/tank")):
        if index not in fed and float(tank.findtext("contents", "0")):
            for engine in model.findall("propulsion/engine"):
                ElementTree.SubElement(engine, "feed").text = str(index)


def air_at(altitude: ArrayLike) -> Air:
    heights = np.asarray(altitude, float)
    log_pressure, temperature = (np.interp(heights, _AIR_ALTITUDES, row) for row in _air_table())
    pressure = np.exp(log_pressure)
    density = pressure / (GAS_CONSTANT * temperature)
    sound_speed = np.sqrt(ADIABATIC_INDEX * GAS_CONSTANT * temperature)
    return Air(pressure, np.asarray(temperature), density, sound_speed)


@cache
def _air_table() -> Floats:
    """(2, altitudes): the logarithm of Pa, and K."""
    fdm, rows = load("c172p"), []
    for altitude in _AIR_ALTITUDES:
        fdm["ic/terrain-elevation-ft"], fdm["ic/h-sl-ft"] = -10_000, altitude / FOOT
        fdm.run_ic()
        rows.append((np.log(fdm["atmosphere/P-psf"] * PSF), fdm["atmosphere/T-R"] / 1.8))
    return np.transpose(rows)


def _blank() -> jsbsim.FGFDMExec:
    silence()
    jsbsim.FGJSBBase().debug_lvl = 0
    fdm = jsbsim.FGFDMExec(str(_ROOT))
    fdm.set_dt(TICK / SUBSTEPS)  # before loading, as its filters keep the step that they find
    return fdm
