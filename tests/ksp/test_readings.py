"""Telemetry and authority, from the game's frames and units."""

import numpy as np
import pytest

from kspfly.flight.telemetry import FIELDS
from kspfly.ksp.vessel.motion import read_motion


def test_a_worked_example_at_20_north_75_west():
    velocity = np.array([121.119, 76.383, 46.527])
    across = np.cross(velocity, [0, 1, 0])
    force = -900 * velocity / np.linalg.norm(velocity) + 5000 * across / np.linalg.norm(across)
    fields = read_motion(
        position=(146655.8, 206238.1, -547327.0),
        rotation=(0.011794, -0.210594, -0.488683, 0.846581),
        velocity=velocity,
        spin=(-0.22626, -0.01189, -0.03411),
        air_force=force,
    )
    assert fields == pytest.approx(
        {
            **{"latitude": 20, "longitude": -75, "pitch": 10, "heading": 60, "roll": 30},
            **{"airspeed": np.linalg.norm([150, 5, 12]), "vertical_speed": 13.35},
            **{"angle_of_attack": 4.574, "sideslip": 1.903, "lift": 5000, "drag": 900},
            **dict(
                zip(
                    ["roll_rate", "pitch_rate", "yaw_rate"],
                    np.degrees([0.2, 0.1, -0.05]),
                    strict=True,
                )
            ),
        },
        abs=0.006,
    )


def test_an_aircraft_at_rest_reads_as_finite():
    fields = read_motion((600_070, 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0), (0, 0, 0))
    assert np.isfinite(list(fields.values())).all()


def test_every_field_is_the_truth_through_a_tumble(rig, version):
    game = rig(version, heading=215, leak_ticks=0).open()
    game.engage()
    for controls in [(0.9, 0.3, 0.2, -0.4)] * 6 + [(0.2, -0.1, -0.1, 0.5)] * 6:
        game.step(controls)
        truth = game.state().active.telemetry
        ours = {name: game.now[name].item() for name in FIELDS}
        assert ours.pop("g_load") == pytest.approx(truth.pop("g_load"), rel=0.5)  # smoothed
        assert ours == pytest.approx(truth, rel=1e-4, abs=1e-3)
