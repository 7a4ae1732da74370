"""The compiled forces beside the game's formulas, written out plainly."""

import json
import platform
import re

import numba
import numpy as np
import pytest

from kspfly.flight import frames
from kspfly.flight.air import air_at
from kspfly.numerics.curves import Curve
from kspfly.sim import stepping, stock
from simulated import trimmed_fleet


def test_a_curve_is_a_hermite_spline_that_is_constant_beyond_its_keys():
    curve = Curve("0 1 9 2; 2 3 -1 7; 4 0")
    # Halfway along a segment: the mean of the values, plus width * (out - in) / 8.
    assert curve([-5, 0, 1, 2, 3, 4, 9]) == pytest.approx([1, 1, 2.75, 3, 3.25, 0, 0])


def plain_force(parts, flow, speed, air):
    """The sum over the stock craft's own parts, in its axes: right, up, nose."""
    mach, pressure = speed / air.sound_speed, air.density * speed**2 / 2
    total = np.zeros(3)
    for part in parts:
        axes = np.array(part["part_axes_xyz"])
        if "lift_coeff" in part:
            facing, area = axes[2] @ flow, part["lift_coeff"]
            lift = 36 * area * stock.WING_LIFT(abs(facing)) * stock.WING_LIFT_MACH(mach)
            drag = 15 * area * stock.WING_DRAG(abs(facing)) * stock.WING_DRAG_MACH(mach)
            total -= np.sign(facing) * lift * axes[2] + drag * flow
            continue
        normals = np.repeat(axes, 2, axis=0) * np.tile([1, -1], 3)[:, None]
        area, cd = (np.array(part[f"cube_{key}_after_occlusion"]) for key in ("area", "cd"))
        facing = normals @ flow
        ends = [stock.TAIL_DRAG(mach), stock.SIDE_DRAG(mach), stock.TIP_DRAG(mach)]
        faces = area * np.interp(facing, [-1, 0, 1], ends)
        drag = faces @ stock.FACE_DRAG(cd) ** stock.FACE_DRAG_POWER(mach)
        total -= (
            0.8
            * stock.REYNOLDS_DRAG(air.density * speed)
            * stock.BODY_DRAG_MACH(mach)
            * drag
            * flow
        )
        lift = -(np.maximum(facing, 0) * area * cd * stock.BODY_LIFT(facing)) @ normals
        total += 18 * stock.BODY_LIFT_MACH(mach) * (lift - flow * (lift @ flow))
    return pressure * total


def test_the_aeris_matches_its_parts_in_any_airflow(game_data):
    parts = json.loads((game_data / "aeris3a_derived.json").read_text())["parts"]
    random = np.random.default_rng(0)
    flows = random.normal(size=(100, 3))
    flows[:50, 0] += 8  # half of them nearly head on
    flows /= np.linalg.norm(flows, axis=1, keepdims=True)
    speeds = random.uniform(30, 900, 100)

    fleet = trimmed_fleet(100, altitude=4000.0, mach=0.6)
    fleet.set_controls(np.zeros((100, 4)))
    fleet.states["rates"] = 0
    fleet.states["velocity"] = frames.rotate(fleet.states["attitude"], flows * speeds[:, None])
    fleet.observe()

    for (forward, right, down), speed, force in zip(
        flows, speeds, fleet.states["air_force"], strict=True
    ):
        x, y, z = plain_force(parts, np.array([right, -down, forward]), speed, air_at(4000.0))
        assert np.linalg.norm(force - [z, x, -y]) < 0.005 * np.linalg.norm(force)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86 assembly")
def test_the_compiled_physics_uses_vector_instructions():
    trimmed_fleet(altitude=6000, mach=0.85)
    (signature,) = stepping.advance.signatures
    options = stepping.advance.targetoptions
    anew = numba.jit(signature, **options)(stepping.advance.py_func)  # cached code has no listing
    kinds = re.findall(r"\t(?:v?mul|vfn?m(?:add|sub)\d+)([ps])[sd]\t", anew.inspect_asm(signature))
    assert kinds.count("p") > 3 * kinds.count("s")  # packed and scalar; the ground is scalar
