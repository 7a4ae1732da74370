"""Three-vectors as tuples, which compiled code keeps in registers."""

import math
from typing import Any

from kspfly.sim.compiler import inlined

Vector = tuple[Any, Any, Any]
Quaternion = tuple[Any, Any, Any, Any]


@inlined
def load(array: Any) -> Vector:
    return array[0], array[1], array[2]


@inlined
def store(array: Any, vector: Vector) -> None:
    array[0], array[1], array[2] = vector


@inlined
def load_lane(rows: Any, lane: int) -> Vector:
    return rows[0, lane], rows[1, lane], rows[2, lane]


@inlined
def store_lane(rows: Any, lane: int, vector: Vector) -> None:
    rows[0, lane], rows[1, lane], rows[2, lane] = vector


@inlined
def load_attitude(block: Any, lane: int) -> Quaternion:
    rows = block.attitude
    return rows[0, lane], rows[1, lane], rows[2, lane], rows[3, lane]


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
def length(a: Vector) -> Any:
    return math.sqrt(dot(a, a))


@inlined
def to_planet(attitude: Quaternion, vector: Vector) -> Vector:
    """A body vector in the planet frame."""
    axis = attitude[1], attitude[2], attitude[3]
    swing = scale(cross(axis, vector), 2.0)
    return add(add(vector, scale(swing, attitude[0])), cross(axis, swing))


@inlined
def to_body(attitude: Quaternion, vector: Vector) -> Vector:
    """A planet vector in the body frame."""
    return to_planet((-attitude[0], attitude[1], attitude[2], attitude[3]), vector)


@inlined
def clamp(value: Any, low: Any, high: Any) -> Any:
    """Written with comparisons, so that it vectorises and turns NaN into `low`."""
    value = value if value > low else low
    return value if value < high else high


@inlined
def choose(condition: Any, a: Vector, b: Vector) -> Vector:
    return a[0] if condition else b[0], a[1] if condition else b[1], a[2] if condition else b[2]
