"""The simulator's compiled entry point: runs the ticks of a step, a block of aircraft at a time."""

from kspfly.arrays import Array, Floats
from kspfly.flight.kerbin import RADIUS, TICK
from kspfly.sim import dynamics, ground, tables
from kspfly.sim.aerodynamics import add_body, add_surface
from kspfly.sim.compiler import inlined, kernel
from kspfly.sim.readout import read_out
from kspfly.sim.records import COMMAND_HISTORY, LANES, Record
from kspfly.sim.vectors import dot, load, load_attitude, load_lane, store, store_lane

BREAKING_ACCELERATION = 10_000.0  # m/s²; the explicit step is unstable not far beyond


@kernel
def advance(
    constants: Array,  # (1,) AIRFRAME
    surfaces: Array,
    bodies: Array,
    blocks: Array,  # (1,) BLOCK, working memory
    all_states: Array,  # (aircraft,) STATE
    deflections: Floats,  # (surfaces, aircraft) float32, rad
    history: Floats,  # (aircraft, COMMAND_HISTORY, 4): past commands, a ring indexed by tick
    all_controls: Floats,  # (aircraft, 4)
    all_ticks: Array,  # (aircraft,) int64; zero only renews the forces and the telemetry
    telemetry: Floats,  # (aircraft, fields), filled
) -> None:
    airframe, block = constants[0], blocks[0]
    for first in range(0, len(all_states), LANES):
        states = all_states[first : first + LANES]
        controls, ticks, lanes = all_controls[first:], all_ticks[first:], len(states)
        longest = 1
        for lane in range(lanes):
            _copy_in(airframe, states[lane], block, lane)
            longest = max(longest, ticks[lane])
        for tick in range(longest):
            for lane in range(lanes):
                state = states[lane]
                moving = tick < ticks[lane] and not state.crashed
                block.dt[lane] = TICK if moving else 0.0
                if moving and state.delay > 0:
                    now = state.ticks % COMMAND_HISTORY
                    then = (state.ticks - state.delay) % COMMAND_HISTORY
                    for axis in range(4):
                        history[first + lane, now, axis] = controls[lane, axis]
                        block.controls[axis, lane] = history[first + lane, then, axis]
                elif moving and tick == 0:
                    for axis in range(4):
                        block.controls[axis, lane] = controls[lane, axis]
            dynamics.find_radius(block, lanes)
            tables.sample_air(airframe, block, lanes)
            dynamics.find_airspeed(block, lanes)
            tables.sample_coefficients(airframe, block, lanes)
            dynamics.prepare_parts(airframe, block, lanes)
            for index in range(len(surfaces)):
                add_surface(block, lanes, surfaces[index], deflections[index, first:])
            for index in range(len(bodies)):
                add_body(block, lanes, bodies[index])
            dynamics.run_engines(airframe, block, lanes)
            dynamics.sum_forces(airframe, block, lanes)
            for lane in range(lanes):
                _check_contact(airframe, states[lane], block, lane)
            dynamics.note_forces(block, lanes, tick == 0)
            dynamics.translate(block, lanes)
            dynamics.accelerate_spin(airframe, block, lanes)
            dynamics.rotate(block, lanes)
        for lane in range(lanes):
            _copy_out(states[lane], block, lane)
        read_out(airframe, block, states, telemetry[first:])


@inlined
def _check_contact(airframe: Record, state: Record, block: Record, lane: int) -> None:
    """Meet the surface, and stop a wreck where it is."""
    state.on_ground = False
    if block.radius[lane] < RADIUS + ground.CEILING:
        ground.touch_surface(airframe, state, block, lane)
    force = load_lane(block.net_force, lane)
    if dot(force, force) > (BREAKING_ACCELERATION * block.mass[lane]) ** 2:
        state.crashed = True
    if state.crashed:
        block.dt[lane] = 0.0
    elif block.dt[lane] > 0:
        state.ticks += 1


@inlined
def _copy_in(airframe: Record, state: Record, block: Record, lane: int) -> None:
    store_lane(block.position, lane, load(state.position))
    store_lane(block.velocity, lane, load(state.velocity))
    store_lane(block.rates, lane, load(state.rates))
    store_lane(block.stick_bias, lane, load(state.stick_bias))
    for axis in range(4):
        block.attitude[axis, lane] = state.attitude[axis]
        block.controls[axis, lane] = state.controls[axis]
    block.fuel[lane] = state.fuel
    block.spool[lane] = state.spool
    block.warmth[lane] = state.warmth
    block.mass_scale[lane] = state.mass_scale
    block.lift_scale[lane] = state.lift_scale
    block.thrust_scale[lane] = state.thrust_scale if state.engine_on else 0.0
    block.roll_scale[lane] = state.roll_scale
    block.gear_area[lane] = airframe.gear_drag_area if state.gear_down else 0.0


@inlined
def _copy_out(state: Record, block: Record, lane: int) -> None:
    store(state.position, load_lane(block.position, lane))
    store(state.velocity, load_lane(block.velocity, lane))
    store(state.rates, load_lane(block.rates, lane))
    store(state.air_force, load_lane(block.air_force, lane))
    attitude = load_attitude(block, lane)
    for axis in range(4):
        state.attitude[axis] = attitude[axis]
        state.controls[axis] = block.controls[axis, lane]
    state.fuel = block.fuel[lane]
    state.spool = block.spool[lane]
