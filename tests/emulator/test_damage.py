"""Lost parts, and empty tanks."""

import pytest
from krpc.error import RPCError
from pytest import approx

from kspfly.errors import InputError
from kspfly.sim.catalogue import resolve_aircraft

AIRLINER = resolve_aircraft("airliner").model_dump()


def flown(game, ticks=10):
    game.run(ticks)
    return game.state().active.telemetry


def test_a_lost_engine_lightens_the_vessel_by_its_own_mass_and_becomes_debris(start):
    game = start()
    parts = len(game.vessel.parts.all)
    game.faults.lose_part("Aeris 3A", engine=True)
    assert flown(game, 2)["fuel"] == approx(1200)
    assert len(game.vessel.parts.all) == parts - 1
    assert (game.vessel.parts.engines, game.vessel.thrust) == ([], 0)
    assert [vessel.type.name for vessel in game.centre.vessels] == ["plane", "debris"]
    assert [vessel.mass for vessel in game.centre.vessels] == approx([5555 - 1500, 1500])


@pytest.mark.parametrize("how", ["lost", "loaded", "shut down"])
@pytest.mark.parametrize(("engine", "way"), [(0, 1), (1, -1)])
def test_it_yaws_towards_a_dead_engine_as_the_others_arm_says(start, tmp_path, engine, way, how):
    game = start(aircraft=AIRLINER, saves=tmp_path)
    thrust = game.vessel.thrust
    if how == "shut down":
        game.vessel.parts.engines[engine].active = False
    else:
        game.faults.lose_part(engine=True, part=engine)
    now = flown(game, 5)
    assert now["thrust"] == approx(thrust / 2, rel=0.01)
    spin = way * 57.3 * now["thrust"] * 4.6 / game.vessel.moment_of_inertia[2]
    assert now["yaw_rate"] == approx(0.1 * spin, rel=0.1) and now["pitch_rate"] < 0
    if how == "loaded":
        game.centre.quicksave()
        game.load("quicksave")
        after = flown(game, 1)
        assert after["mass"] == approx(now["mass"], abs=5) and way * after["yaw_rate"] > 0.1
        assert after["thrust"] == approx(thrust / 2, rel=0.05)


def test_each_engine_of_mixed_kinds_is_its_own(start):
    right, left = AIRLINER["engines"]
    slow = right | {"origin": (0, 0, 0), "thrust": 90_000, "spool_up": 0.01}
    game = start(aircraft=AIRLINER | {"engines": [right, slow, left]})
    kept = [game.vessel.parts.engines[one].thrust for one in (0, 2)]
    game.faults.lose_part(engine=True, part=1)
    now = flown(game)
    assert now["thrust"] == approx(sum(kept), rel=0.01) and abs(now["yaw_rate"]) < 0.02


@pytest.mark.parametrize(("side", "way"), [("right", 1), ("left", -1)])
def test_it_rolls_towards_a_lost_wing_and_its_twin_does_not(start, side, way):
    game = start(aircraft_count=2)
    game.faults.lose_part(part=f"{side} Delta Wing")
    assert game.vessel.mass == approx(5555 - 200)
    assert way * flown(game)["roll_rate"] > 10
    assert abs(game.state().vessels[1].telemetry["roll_rate"]) < 0.1


def test_a_lost_aileron_takes_half_the_roll_torque(start):
    game = start(aircraft=AIRLINER, true_torque=True)
    surfaces, (whole, _) = (
        game.vessel.parts.control_surfaces,
        game.vessel.available_control_surface_torque,
    )
    game.faults.lose_part(part="left FAT-455 control surface, aileron")
    assert game.vessel.parts.control_surfaces == [surfaces[0], *surfaces[2:]]
    assert game.vessel.available_control_surface_torque[0][1] == approx(whole[1] / 2, rel=0.01)
    assert surfaces[1].available_torque[0] == (0, 0, 0)


def test_a_lost_body_takes_its_drag_and_a_lost_leg_its_wheel(start):
    game = start(aircraft=AIRLINER)
    drag = game.state().active.telemetry["drag"]
    game.faults.lose_part(part="left J-90 Goliath")
    now = flown(game)
    assert now["drag"] < 0.97 * drag and now["yaw_rate"] > 0.02

    game = start(start="runway")
    wheels = game.vessel.parts.wheels
    game.faults.lose_part(part="left main gear")
    assert game.vessel.parts.wheels == wheels[:2] and flown(game, 50)["roll"] < -5


@pytest.mark.parametrize("explodes", [False, True])
def test_the_handles_of_a_lost_part(start, version, explodes):
    game = start(krpc_version=version)
    (engine,) = game.vessel.parts.engines
    part = engine.part
    game.faults.lose_part(engine=True, explodes=explodes)
    assert part not in game.vessel.parts.all and len(game.centre.vessels) == 2 - explodes
    gone = game.krpc.ObjectDestroyedException if version == "0.7.0" else RPCError
    if explodes:
        with pytest.raises(gone):
            _ = part.title
    else:
        assert (part.title, part.vessel.parts.all) == ("J-33 Wheesley", [part])
    if explodes and version == "0.7.0":
        with pytest.raises(gone):
            _ = engine.thrust
    else:
        assert engine.thrust == 0


def test_a_part_is_chosen_by_its_place_and_a_wrong_choice_is_refused(start):
    game = start()
    before = game.vessel.parts.all
    game.faults.lose_part(part=4)
    assert game.vessel.parts.all == before[:4] + before[5:] and before[4].title == "Ladder"
    for part, complaint in (("canrad", "canard"), (99, "no part 99"), ("cockpit", "root part")):
        with pytest.raises(InputError, match=complaint):
            game.faults.lose_part(part=part)


def test_tanks_run_dry(start):
    game = start()
    game.faults.run_dry(leave_kg=100)
    game.faults.run_dry(leave_kg=500)
    assert game.vessel.mass == approx(5555 - 1100) and flown(game)["thrust"] > 0
    game.faults.run_dry()
    assert (flown(game)["thrust"], game.vessel.mass) == (0, approx(5555 - 1200))
