"""Three-vectors as tuples, of numbers or of lanes, which compiled code keeps in registers."""

import math
from typing import Any

from kspfly.flight.frames import Quaternion
from kspfly.numerics.compiler import inlined
from kspfly.numerics.simd import Lanes, get, put, single, where

Vector = tuple[Any, Any, Any]


@inlined
def load(array: Any) -> Vector:
    return array[0], array[1], array[2]


@inlined
def load_lane(rows: Any, lane: int) -> Vector:
    """One aircraft's, from a block's (3, LANES)."""
    return rows[0, lane], rows[1, lane], rows[2, lane]


@inlined
def store(array: Any, values: tuple[Any, ...]) -> None:
    for index in range(len(values)):
        array[index] = values[index]


@inlined
def get_vector(rows: Any) -> Vector:
    """Every lane's, from a block's (3, LANES)."""
    return get(rows, 0), get(rows, 1), get(rows, 2)


@inlined
def put_vector(rows: Any, vector: Vector) -> None:
    put(rows, 0, vector[0])
    put(rows, 1, vector[1])
    put(rows, 2, vector[2])


@inlined
def get_attitude(block: Any) -> Quaternion:
    rows = block.attitude
    return get(rows, 0), get(rows, 1), get(rows, 2), get(rows, 3)


@inlined
def as_single(a: Vector) -> Vector:
    return single(a[0]), single(a[1]), single(a[2])


@inlined
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scale(a: Vector, factor: Any) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def multiply(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def add_cross(start: Vector, a: Vector, b: Vector) -> Vector:
    """`start` plus a cross product, in the order that makes six fused multiply-adds."""
    return (
        start[0] + a[1] * b[2] - a[2] * b[1],
        start[1] + a[2] * b[0] - a[0] * b[2],
        start[2] + a[0] * b[1] - a[1] * b[0],
    )


@inlined
def length(a: Vector) -> Any:
    return math.sqrt(dot(a, a))


@inlined
def unit(a: Vector) -> Vector:
    return scale(a, 1 / (length(a) + 1e-9))


@inlined
def to_planet(attitude: Quaternion, vector: Vector) -> Vector:
    """A body vector in the planet frame."""
    axis = attitude[1], attitude[2], attitude[3]
    swing = scale(cross(axis, vector), 2.0)
    return add_cross(add(vector, scale(swing, attitude[0])), axis, swing)


@inlined
def to_body(attitude: Quaternion, vector: Vector) -> Vector:
    """A planet vector in the body frame."""
    return to_planet((-attitude[0], attitude[1], attitude[2], attitude[3]), vector)


@inlined
def choose(condition: Lanes, a: Vector, b: Vector) -> Vector:
    return where(condition, a[0], b[0]), where(condition, a[1], b[1]), where(condition, a[2], b[2])
