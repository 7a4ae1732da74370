"""The simulator's compiled entry point: runs the ticks of a step, a block of aircraft at a time."""

from numpy import uint64

from kspfly.flight.kerbin import RADIUS, TICK
from kspfly.flight.telemetry import FIELDS
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.sim import dynamics, ground, records, sharing, tables
from kspfly.sim.aerodynamics import Load, add_body, add_surface
from kspfly.sim.lanes import LANES, TILE, Lanes, bits, get, lowest, put, single, transpose, where
from kspfly.sim.readout import read_out
from kspfly.sim.records import COMMAND_HISTORY, Record
from kspfly.sim.vectors import (
    Vector,
    add_cross,
    as_single,
    choose,
    dot,
    get_attitude,
    get_vector,
    length,
    put_vector,
    scale,
    to_body,
)

BREAKING_ACCELERATION = 10_000.0  # m/s²; the explicit step is unstable not far beyond
_FIELD_COUNT = len(FIELDS)


@kernel
def advance(
    constants: Array,  # (1,) AIRFRAME
    surfaces: Array,
    bodies: Array,
    states: Floats,  # (aircraft, STATE_NUMBERS)
    deflections: Floats,  # (surfaces, aircraft rounded up to whole blocks) float32, rad
    history: Floats,  # (aircraft, COMMAND_HISTORY, 4): past commands, a ring indexed by tick
    controls: Floats,  # (aircraft, 4)
    ticks: Array,  # (aircraft,) or (1,); zero only renews the forces and the telemetry
    telemetry: Floats,  # (aircraft, fields), filled
    shares: Array,  # of the blocks, between threads
    thread: int,
    memory: Floats,  # this thread's BLOCK
) -> None:
    airframe, block = constants[0], memory.view(records.BLOCK)[0]
    blocks = deflections.shape[1] // LANES
    tables.forget_rows(block)  # they may be another airframe's
    begin, end = sharing.claim(shares, thread, blocks, 0)
    while begin < end:
        for index in range(begin, end):
            first = index * LANES
            lanes = min(len(states) - first, LANES)
            _copy_in(states, first, lanes, memory)
            longest = _take_ticks(block, ticks, first, lanes)
            late = bits(get(block.delay, 0) > 0)
            for tick in range(longest):
                moving = (get(block.due_ticks, 0) > tick) & (get(block.crashed, 0) == 0)
                if tick == 0 or late:
                    _take_controls(block, bits(moving), controls, history, first)
                _tick(airframe, surfaces, bodies, block, deflections, index, moving, tick == 0)
            read_out(airframe, block)
            _copy_out(memory, 0, records.CHANGING_NUMBERS, states, first, lanes)
            _copy_out(memory, records.TELEMETRY_START, _FIELD_COUNT, telemetry, first, lanes)
        begin, end = sharing.claim(shares, thread, blocks, end - begin)


@inlined
def _tick(
    airframe: Record,
    surfaces: Array,
    bodies: Array,
    block: Record,
    deflections: Floats,
    index: int,
    moving: Lanes,
    is_first: bool,
) -> None:
    radius = length(get_vector(block.position))
    velocity = as_single(to_body(get_attitude(block), get_vector(block.velocity)))
    rates, speed = as_single(get_vector(block.rates)), length(velocity)
    density, sound = tables.air_at(airframe, block, radius)
    factors, jet_flow = tables.factors_at(airframe, block, density, speed, speed / sound)
    mass, centre = dynamics.balance(airframe, block)
    sticks, dt, zero = dynamics.sticks_of(block), where(moving, TICK, 0.0), single(0.0)

    gear_drag = single(get(block.gear_down, 0)) * (airframe.gear_drag_area / 2) * density * speed
    air = scale(velocity, -gear_drag), (zero, zero, zero)
    motion = add_cross(velocity, centre, rates), rates
    for part in range(len(surfaces)):
        row = part * (deflections.shape[1] // LANES) + index
        air = add_surface(air, surfaces[part], factors, motion, sticks, dt, deflections, row)
    for part in range(len(bodies)):
        air = add_body(air, bodies[part], factors, motion)
    thrust, pressure = dynamics.run_engines(airframe, block, jet_flow, dt), density * speed * speed
    net = dynamics.net_load(airframe, block, air, thrust, centre, sticks, rates, pressure * 0.5)

    force, torque = _meet_surface(airframe, block, net, centre, radius)
    felt = scale(force, 1 / mass)
    crashed = (get(block.crashed, 0) > 0) | ~(dot(felt, felt) <= BREAKING_ACCELERATION**2)
    moving = moving & ~crashed  # a wreck stops where it is
    put(block.crashed, 0, crashed)
    put(block.ticks, 0, get(block.ticks, 0) + moving)
    fresh = moving | is_first
    put_vector(block.air_force, choose(fresh, air[0], get_vector(block.air_force)))
    put_vector(block.felt, choose(fresh, felt, get_vector(block.felt)))
    put(block.thrust, 0, where(fresh, thrust, get(block.thrust, 0)))

    dt = where(moving, TICK, 0.0)
    dynamics.translate(block, felt, radius, moving)
    dynamics.rotate(block, dynamics.accelerate_spin(airframe, block, rates, torque, dt), dt)


@inlined
def _meet_surface(
    airframe: Record, block: Record, net: Load, centre: Vector, radius: Lanes
) -> Load:
    put(block.on_ground, 0, 0.0)
    low = bits(radius < RADIUS + ground.CEILING)
    if not low:
        return net
    put_vector(block.net_force, net[0])
    put_vector(block.net_torque, net[1])
    put_vector(block.centre, centre)
    while low:
        lane, low = lowest(low)
        ground.touch_surface(airframe, block, lane)
    return get_vector(block.net_force), get_vector(block.net_torque)


@inlined
def _take_ticks(block: Record, ticks: Array, first: int, lanes: int) -> int:
    """Returns how many the block must run."""
    if len(ticks) == 1 and lanes == LANES:
        put(block.due_ticks, 0, ticks[0])
        return max(ticks[0], 1)
    longest = 1
    put(block.due_ticks, 0, 0.0)
    for lane in range(lanes):
        block.due_ticks[lane] = due = ticks[first + lane if len(ticks) > 1 else 0]
        longest = max(longest, due)
    return longest


@inlined
def _take_controls(
    block: Record, moving: int, controls: Floats, history: Floats, first: int
) -> None:
    while moving:
        lane, moving = lowest(moving)
        aircraft, delay = uint64(first) + lane, int(block.delay[lane])
        if delay == 0:
            for axis in range(4):
                block.controls[axis, lane] = controls[aircraft, axis]
            continue
        now = int(block.ticks[lane]) % COMMAND_HISTORY
        then = now - delay if now >= delay else now - delay + COMMAND_HISTORY
        for axis in range(4):
            history[aircraft, now, axis] = controls[aircraft, axis]
            block.controls[axis, lane] = history[aircraft, then, axis]


@inlined
def _copy_in(states: Floats, first: int, lanes: int, memory: Floats) -> None:
    width = records.STATE_NUMBERS
    if lanes == LANES:
        for lane in range(0, LANES, TILE):
            for column in range(0, width, TILE):
                column = min(column, width - TILE)
                start = (first + lane) * width + column
                transpose(states, start, width, memory, column * LANES + lane, LANES)
        return
    for column in range(width):
        put(memory, column, states[first, column])  # spare lanes must hold an aircraft too
        for lane in range(1, lanes):
            memory[column * LANES + lane] = states[first + lane, column]


@inlined
def _copy_out(memory: Floats, start: int, count: int, rows: Floats, first: int, lanes: int) -> None:
    """`count` of the block's rows, from `start`, become the first columns of `rows`."""
    width = rows.shape[1]
    if lanes == LANES:
        for lane in range(0, LANES, TILE):
            for column in range(0, count, TILE):
                column = min(column, count - TILE)
                source, target = start + column * LANES + lane, (first + lane) * width + column
                transpose(memory, source, LANES, rows, target, width)
        return
    for lane in range(lanes):
        for column in range(count):
            rows[first + lane, column] = memory[start + column * LANES + lane]
