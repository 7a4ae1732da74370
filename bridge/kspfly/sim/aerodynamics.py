"""Air forces on wings and bodies, summed into a block's `force` and `torque`.

Each loop runs over the lanes of a block, in float32 and without branches, so that it
compiles to vector instructions. Parts' figures are read into locals first for the same reason.
"""

import math
from typing import Any

from numpy import float32

from kspfly.arrays import Array
from kspfly.sim import stock
from kspfly.sim.compiler import inlined
from kspfly.sim.curves import Segments
from kspfly.sim.records import Record
from kspfly.sim.vectors import (
    Vector,
    add,
    clamp,
    cross,
    dot,
    load,
    load_lane,
    scale,
    store_lane,
    subtract,
)

ZERO, ONE = float32(0), float32(1)
_WING_LIFT = stock.WING_LIFT.segments()
_WING_DRAG = stock.WING_DRAG.segments()
_BODY_LIFT = stock.BODY_LIFT.segments()


@inlined
def _evaluate(segments: Segments, x: Any) -> Any:
    _, constant, linear, square, cube = segments[0]
    for index in range(1, len(segments)):
        segment = segments[index]
        beyond = x >= segment[0]
        constant = segment[1] if beyond else constant
        linear = segment[2] if beyond else linear
        square = segment[3] if beyond else square
        cube = segment[4] if beyond else cube
    return constant + x * (linear + x * (square + x * cube))


@inlined
def _find_flow(block: Record, lanes: int, point: Vector) -> None:
    """Set `flow` to the unit velocity of a point through the air; zero at rest."""
    for lane in range(lanes):
        swing = cross(load_lane(block.air_rates, lane), point)
        velocity = add(load_lane(block.air_velocity, lane), swing)
        unit = ONE / math.sqrt(dot(velocity, velocity) + float32(1e-6))
        store_lane(block.flow, lane, scale(velocity, unit))


@inlined
def _push(block: Record, lane: int, force: Vector, point: Vector) -> None:
    store_lane(block.force, lane, add(load_lane(block.force, lane), force))
    store_lane(block.torque, lane, add(load_lane(block.torque, lane), cross(point, force)))


@inlined
def _panel_force(block: Record, lane: int, normal: Vector, area: Any) -> Vector:
    flow = load_lane(block.flow, lane)
    facing = dot(flow, normal)
    lift = area * block.wing_lift[lane] * _evaluate(_WING_LIFT, abs(facing))
    drag = area * block.wing_drag[lane] * _evaluate(_WING_DRAG, abs(facing))
    return subtract(scale(normal, -lift if facing > ZERO else lift), scale(flow, drag))


@inlined
def _move_surface(block: Record, lanes: int, surface: Record, deflections: Array) -> None:
    mixing, limit, rate = load(surface.mixing), surface.range, surface.rate
    for lane in range(lanes):
        wanted = limit * clamp(dot(mixing, load_lane(block.sticks, lane)), -ONE, ONE)
        reach = rate * block.actuator_dt[lane]
        deflections[lane] += clamp(wanted - deflections[lane], -reach, reach)
        block.deflection[lane] = deflections[lane]


@inlined
def add_surface(block: Record, lanes: int, surface: Record, deflections: Array) -> None:
    """Move one surface towards the sticks, and add its forces. `deflections` is (lanes,) rad."""
    _find_flow(block, lanes, load(surface.origin))
    centre, normal, swing = load(surface.centre), load(surface.normal), load(surface.swing)
    fixed_area, moving_area = surface.fixed_area, surface.moving_area
    if fixed_area > ZERO:
        for lane in range(lanes):
            _push(block, lane, _panel_force(block, lane, normal, fixed_area), centre)
    if moving_area > ZERO:
        _move_surface(block, lanes, surface, deflections)
        for lane in range(lanes):
            # Taylor series, good to 4e-4 at the largest range allowed and 1e-5 at a stock one.
            angle = block.deflection[lane]
            square = angle * angle
            sine = angle * (ONE - square * (float32(1 / 6) - square * float32(1 / 120)))
            cosine = ONE - square * (float32(1 / 2) - square * float32(1 / 24))
            turned = add(scale(normal, cosine), scale(swing, sine))
            _push(block, lane, _panel_force(block, lane, turned, moving_area), centre)


@inlined
def _face_terms(terms: Any) -> tuple[Any, ...]:
    return terms[0], terms[1], terms[2], terms[3], terms[4]


@inlined
def _face_area(terms: tuple[Any, ...], x: Any) -> Any:
    return terms[0] + x * (terms[1] + x * (terms[2] + x * (terms[3] + x * terms[4])))


@inlined
def _add_face_pair(block: Record, lanes: int, body: Record, pair: int) -> None:
    axis = load(body.axes[pair])
    near_lift, far_lift = body.lift_area[pair, 0], body.lift_area[pair, 1]
    near_terms = _face_terms(body.drag_area[pair, 0])
    far_terms = _face_terms(body.drag_area[pair, 1])
    for lane in range(lanes):
        facing = dot(load_lane(block.flow, lane), axis)
        near = _face_area(near_terms, block.inverse_power[lane])
        far = _face_area(far_terms, block.inverse_power[lane])
        forwards = facing > ZERO
        leading = near if forwards else far
        trailing = far if forwards else near
        tip, side, tail = load_lane(block.face_weights, lane)
        head_on = (tip - side) * leading + (tail - side) * trailing
        block.face_drag[lane] += side * (near + far) + abs(facing) * head_on
        lift = facing * (near_lift if forwards else far_lift) * _evaluate(_BODY_LIFT, abs(facing))
        store_lane(
            block.face_lift, lane, subtract(load_lane(block.face_lift, lane), scale(axis, lift))
        )


@inlined
def add_body(block: Record, lanes: int, body: Record) -> None:
    """Add the drag and lift of one part's six faces."""
    _find_flow(block, lanes, load(body.origin))
    for lane in range(lanes):
        store_lane(block.face_lift, lane, (ZERO, ZERO, ZERO))
        block.face_drag[lane] = ZERO
    for pair in range(3):
        _add_face_pair(block, lanes, body, pair)
    lift_centre, drag_centre = load(body.lift_centre), load(body.drag_centre)
    for lane in range(lanes):
        flow, lift = load_lane(block.flow, lane), load_lane(block.face_lift, lane)
        across = subtract(lift, scale(flow, dot(lift, flow)))
        _push(block, lane, scale(across, block.body_lift[lane]), lift_centre)
        _push(block, lane, scale(flow, -block.face_drag[lane] * block.body_drag[lane]), drag_centre)
