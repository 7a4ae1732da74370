"""After a last-resort pause: could a pilot still have saved the aircraft?"""

import numpy as np

from kspfly.emulator.game import Game
from kspfly.flight.controls import Controls
from kspfly.flight.ground import GROUND
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.landscape import elevation_at
from kspfly.sim.standing import undercarriage_of
from kspfly.supervisor.supervisor import STEP_TICKS, Supervisor

SECONDS = 60.0


def can_be_saved(game: Game, wheeled: bool) -> bool:
    """Whether all are whole after a minute under our own autopilot, with no pause to fall back on.

    It knows the sticks' true authority, and other mods have let go. A player may do better.
    """
    vessels = [each for each in game.vessels if not (each.destroyed or each.debris)]
    game.mod_sticks = game.mod_throttle = None
    game.player = [0.0, 0.0, 0.0]
    game.pause(False)
    supervisor = Supervisor((len(vessels),), lambda *at: elevation_at(game.landscape, *at))
    wheels = np.array([undercarriage_of(each.design) for each in vessels])
    runways = game.settings.all_runways.values() if wheeled else ()
    supervisor.board(np.ones(len(vessels), bool), wheels, runways)
    supervisor.miss(True)
    for _ in range(round(SECONDS / (STEP_TICKS * TICK))):
        now, ground = (
            Telemetry(np.array([v.readings for v in vessels])),
            np.zeros_like(wheels, GROUND),
        )
        ground["height"], ground["contact"] = np.transpose(
            [(v.height(), v.grounded) for v in vessels]
        )
        ground["gear"] = [each.state["gear_down"] for each in vessels]
        supervisor.watch(now, ground, np.array([each.authority() for each in vessels]))
        idle = np.zeros(len(vessels))
        wanted = Controls(now.controls, {"gear": ground["gear"], "brakes": idle, "steering": idle})
        controls = supervisor.controls(wanted)
        for row, vessel in enumerate(vessels):
            inputs, levers = vessel.inputs, controls[row].levers
            inputs.override, inputs.throttle, *inputs.sticks = (
                False,
                *controls[row].primary.tolist(),
            )
            inputs.steering, vessel.trims = -float(levers["steering"]), [0.0, 0.0, 0.0]
            gear, brakes = (bool(levers[name] > 0.5) for name in ("gear", "brakes"))
            vessel.switches |= {"SAS": False, "Gear": gear, "Brakes": brakes}
            vessel.apply_switches()
        for _ in range(STEP_TICKS):
            game.advance()
        if any(each.destroyed for each in vessels):
            return False
    return True
