"""The procedures that the emulator serves. Importing a module declares its own."""

from kspfly.emulator.services import (
    air,
    control,
    core,
    debug,
    flight,
    parts,
    space_center,
    torque,
    vessel,
    wheels,
)

__all__ = [
    "air",
    "control",
    "core",
    "debug",
    "flight",
    "parts",
    "space_center",
    "torque",
    "vessel",
    "wheels",
]
