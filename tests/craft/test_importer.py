"""Figures that can be worked out by hand, from the tiny game's parts."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from kspfly.craft import importer
from kspfly.errors import InputError
from kspfly.flight.controls import PITCH, ROLL, YAW, Controls
from simulated import airborne
from tiny_game import (
    AHEAD,
    LEFT,
    RIGHT,
    UNTURNED,
    Placed,
    about,
    block,
    fuel,
    module,
    steering,
    then,
    trainer,
    write,
)

CENTRE = 620 / 3350  # m ahead of the tank


def said(result, text):
    return any(text in note for note in result.notes)


def named(parts, name):
    return [part for part in parts if part.name == name]


def numbers_in(data):
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return [number for item in data for number in numbers_in(item)]
    return [data] if isinstance(data, float) else []


def flown(result, stick=None, seconds=0.4):
    """The telemetry at the start, and after a push on one stick."""
    backend, start = airborne(aircraft=result.definition.as_data(), altitude=1000.0, airspeed=120.0)
    controls = start.controls.copy()
    if stick is not None:
        controls[..., stick] += 0.3
    return start, backend.advance(Controls(controls), round(50 * seconds)).telemetry


def test_mass_fuel_and_inertia(imported):
    aircraft = imported(trainer()).definition
    assert (aircraft.mass, aircraft.fuel.mass) == (3350, 1000)
    assert aircraft.fuel.position == approx((-CENTRE, 0, 25 / 3350), abs=1e-4)
    assert aircraft.reaction_wheels.model_dump() == {"roll": 3000, "pitch": 5000, "yaw": 4000}
    points = 200 * 0.6**2 + 100 * 2**2 + 150 * 1**2 + 100 * 1**2 + 150 * 0.5**2 - 25**2 / 3350
    boxes = (2750 * 2 * 1.25**2 + 450 * (2**2 + 0.1**2) + 150 * (0.5**2 + 0.3**2)) / 12
    assert aircraft.inertia.roll == approx(points + boxes, abs=0.1)
    assert aircraft.inertia.forward_up == approx(-150 - 25 * 2.4 + 25 * CENTRE, abs=0.1)


def test_cabins_fly_empty_and_small_parts_weigh_on_their_parents(imported):
    parts = trainer()
    parts["cabin"] = Placed("cabin", (0, 10, CENTRE))
    parts["battery"] = Placed("battery", (0, 10, 30), parent="cabin", extra=["modMass = 0.01"])
    result = imported(parts)
    assert result.definition.mass == approx(3350 + 500 - 2 * 45 + 30)
    assert result.definition.fuel.position[0] == approx(-CENTRE, abs=1e-4)
    assert said(result, "seats are empty: cabin")


def test_an_open_seat_has_a_pilot_only_where_nothing_else_can_fly_it(imported):
    parts = trainer() | {"seat": Placed("seat", (0, 11, 0))}
    assert imported(parts).definition.mass == 3350 + 50
    parts["cockpit"].name = "tank"
    assert imported(parts).definition.mass == 3350 - 750 + 50 + 94


def test_neighbours_hide_each_other(imported):
    cockpit, tank, jet = imported(trainer()).definition.bodies[:3]
    assert cockpit.name == "Pointed Cockpit"
    assert (cockpit.faces.front, cockpit.faces.back) == ((1, 0.3), (0, 0))
    assert tank.faces.front == approx((0.2, (0.9 * 1.2 - 1) / 0.2))
    assert (tank.faces.back, jet.faces.back) == ((0, 0), (1.2, 0.9))


@pytest.mark.parametrize("tilt", [about("x", -30), about("x", -90), about("y", 135)])
def test_a_tilted_craft_is_the_same_aircraft(imported, tilt):
    level, tilted = (imported(trainer(), tilt=t).definition.as_data() for t in (UNTURNED, tilt))
    assert numbers_in(tilted) == approx(numbers_in(level), abs=2e-4)


def test_a_command_part_that_faces_away_is_passed_over(imported):
    parts = trainer()
    parts["cockpit"].extra = [module("ModuleCommand", activeControlPointName="back")]
    alone = imported(parts)
    assert alone.definition == imported(trainer()).definition
    assert said(alone, "axes are the hangar's")
    parts["second"] = Placed("nose.cockpit", (0, 10, 0), then(AHEAD, about("x", 10)))
    second = imported(parts)
    assert second.definition.engines[0].direction == approx((0.985, 0, 0.174), abs=1e-3)
    assert said(second, "Control from here")


@pytest.mark.parametrize("elevators_at", [-3, 3])
@pytest.mark.parametrize(
    ("stick", "rate"), [(PITCH, "pitch_rate"), (ROLL, "roll_rate"), (YAW, "yaw_rate")]
)
def test_the_surfaces_alone_turn_it_the_way_of_the_stick(imported, elevators_at, stick, rate):
    parts = trainer()
    parts["cockpit"].extra = [module("ModuleReactionWheel", WheelState="Disabled")]
    parts["jet"].extra = [module("ModuleGimbal", gimbalLock=True)]
    for side, x in (("right", 1), ("left", -1)):
        parts[f"{side} elevator"].position = (x, 10, elevators_at)
        parts[f"{side} wing"].position = (0.6 * x, 10, -1 if elevators_at > 0 else 0)
    result = imported(parts)
    assert result.definition.reaction_wheels.pitch == 0
    assert flown(result, stick)[1][rate].item() > 2


def test_a_mirrored_pair_flies_as_its_two_parts_do(imported, monkeypatch):
    parts = trainer()
    for side, x, turn in (("right", 1, RIGHT), ("left", -1, LEFT)):
        canted = then(turn, about("z", 30 * x))
        flap = steering("Pitch", "Roll", "Yaw", deploy=True, deployAngle=3)
        parts[f"{side} tail"] = Placed("fin", (x, 11, -2.5), canted, extra=[flap])
        parts[f"{side} pod"] = Placed(
            "nose.cockpit", (2 * x, 9, 0), then(canted, about("y", 5 * x))
        )
    brief = imported(parts)
    monkeypatch.setattr(importer, "paired", list)
    spelt_out = imported(parts)
    assert (len(brief.definition.surfaces), len(spelt_out.definition.surfaces)) == (5, 9)
    for stick in (ROLL, YAW):
        first, second = (flown(result, stick)[1] for result in (brief, spelt_out))
        for rate in ("roll_rate", "pitch_rate", "yaw_rate"):
            assert first[rate].item() == approx(second[rate].item(), abs=0.02)


def test_the_players_settings_of_a_surface(imported):
    parts = trainer()
    parts["rudder"].extra = [steering("Yaw", authorityLimiter=-50).replace("= Mod", "= SyncMod")]
    for side in ("right", "left"):
        parts[f"{side} aileron"].extra = [
            steering(
                deploy=True, deployAngle=12, usesMirrorDeploy=True, mirrorDeploy=side == "left"
            )
        ]
        parts[f"{side} elevator"].extra = []  # as in the oldest craft
    _, flap, elevator, rudder = (s.control for s in imported(parts).definition.surfaces)
    assert (flap.deployed, flap.pitch, flap.roll, flap.stops) == (-12, 0, 0, (-30, 30))
    assert (elevator.pitch, elevator.roll) == (-1, -0.5)
    assert (rudder.yaw, rudder.range) == (1, 10)


def test_an_old_flap_deploys_as_far_as_its_authority(imported):
    parts = trainer()
    parts["right aileron"].extra = [steering(deploy=True, authorityLimiter=60)]
    assert abs(imported(parts).definition.surfaces[1].control.deployed) == 12


def test_lifting_bodies_and_airbrakes(imported):
    parts = trainer()
    parts["tank"].name = "lifting"
    limit = module("ModuleAeroSurface", aeroAuthorityLimiter=50)
    parts["brake"] = Placed("airbrake", (0, 11, 0), extra=[limit])
    aircraft = imported(parts).definition
    (wing,), (body,) = named(aircraft.surfaces, "lifting"), named(aircraft.bodies, "lifting")
    assert (wing.area, wing.lift, wing.drag, body.lift) == (0.3, True, False, False)
    (brake,) = named(aircraft.surfaces, "airbrake")
    assert (brake.lift, brake.drag, brake.control.braking) == (False, True, 35)


def test_engines(imported):
    parts = trainer()
    parts["wet"] = Placed(
        "jet",
        (0, 11, -2),
        extra=[
            module("MultiModeEngine", runningPrimary=False),
            module("ModuleEngines"),
            module("ModuleEngines", thrustPercentage=40),
            module("ModuleGimbal", gimbalLimiter=50, enableRoll=False),
        ],
    )
    parts["lift jet"] = Placed("jet", (0, 9, 0), UNTURNED)
    parts["booster"] = Placed("rocket", (0, 9, -2))
    result = imported(parts)
    dry, wet = result.definition.engines
    assert (dry.thrust, dry.specific_impulse, dry.spool_up, dry.spool_down) == (
        40e3,
        8000,
        0.3,
        0.6,
    )
    assert dry.mach_curve == [[0, 1, 0], [2, 0.5, 0]]
    assert (wet.thrust, wet.limiter, wet.flow_cap, wet.spool_up) == (60e3, 0.4, 1.1, 50)
    assert (wet.gimbal.range, wet.gimbal.axes) == (2, ["pitch", "yaw"])
    assert result.definition.mass == 3350 + 1500
    assert said(result, "Rockets are dead weight: rocket") and said(result, "shut down: jet")


def test_only_fuel_that_can_reach_a_jet_is_burnt(imported):
    parts = trainer()
    parts["locked"] = Placed("tank", (0, 11, 0), extra=[fuel(10, flowState=False)])
    parts["pylon"] = Placed("pylon", (0, 9, 0))
    parts["drop tank"] = Placed("tank", (0, 8, 0), parent="pylon", extra=[fuel(40)])
    result = imported(parts)
    assert (result.definition.fuel.mass, result.definition.mass) == (1000, 3350 + 520 + 250)
    assert said(result, "dead weight: tank (x2)")
    parts["duct"] = Placed(
        "duct", (0, 9, 0), parent="drop tank", extra=[block("PARTDATA", tgt=101)]
    )
    assert imported(parts).definition.fuel.mass == 1200


def test_a_closed_bay_shields_what_is_inside_but_not_its_wings(imported):
    parts = trainer()
    parts["tank"].name = "bay"
    parts["inside"] = Placed("battery", (0, 10, 0.5))
    parts["outside"] = Placed("battery", (0, 10.8, 0.5))
    parts["right wing"].position = (0.3, 10, 0)
    closed = imported(parts).definition
    assert (len(named(closed.bodies, "battery")), len(named(closed.surfaces, "wing"))) == (1, 2)
    parts["tank"].extra.append(module("ModuleAnimateGeneric", animTime=0))
    opened = imported(parts).definition
    assert len(named(opened.bodies, "battery")) == 2
    assert (closed.bodies[1].faces.top[0], opened.bodies[1].faces.top[0]) == (2.5, 5)


def test_a_retired_part_becomes_its_successor_in_the_chosen_variant(imported):
    parts = trainer()
    parts["tank"].name = "painted"
    parts["tank"].extra.append(module("ModulePartVariants", selectedVariant="heavy"))
    result = imported(parts)
    assert (result.definition.mass, result.definition.bodies[1].faces.top[0]) == (3450, 3.5)
    assert said(result, "successors")
    parts["tank"].extra.append("modMass = 0.1")
    assert imported(parts).definition.mass == 3450


def test_wheels(imported):
    gear = imported(trainer()).definition.gear
    nose, main = gear.wheels
    assert np.add(nose.position, (CENTRE, 0, -25 / 3350)) == approx((2, 0, -1.6), abs=1e-4)
    assert (nose.steering, nose.brake_force, nose.fixed) == (25, 15_000, False)
    assert (main.position[1], main.mirrored, main.steering) == (1, True, 0)
    assert gear.drag_area == approx(3 * 0.4 * 0.5 * 2 * 0.45, rel=0.15)


def without(*labels):
    parts = {k: part for k, part in trainer().items() if not any(word in k for word in labels)}
    for part in parts.values():
        part.stacked = {}
    return parts


def with_module(name, **values):
    parts = trainer()
    parts["jet"].extra = [module(name, **values)]
    return parts


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (without("jet") | {"r": Placed("rocket", (0, 10, -2))}, "is a rocket.*fit one"),
        (without("jet") | {"w": Placed("roverWheel", (0, 9, 0))}, "is a rover.*fit one"),
        (without("jet"), "has no engine.*fit one"),
        (without("wing", "aileron", "elevator", "rudder"), "is a rover.*no wings"),
        (without("jet") | {"j": Placed("jet", (0, 9, 0), UNTURNED)}, "does not hover"),
        (trainer() | {"tank": Placed("tank", (0, 10, 0), parent="cockpit")}, "no LiquidFuel.*Fill"),
        (with_module("FSplanePropellerSpinner"), "propellers.*: jet. Fit jet engines"),
        (with_module("ModuleRoboticServoRotor"), "propellers or rotors"),
        (with_module("FARAeroPartModule"), "built under FAR.*save it again"),
        (with_module("TweakScale", currentScale=2.5, defaultScale=1.25), "resized"),
    ],
)
def test_what_cannot_be_flown_is_named_with_its_cure(imported, parts, message):
    with pytest.raises(InputError, match=message):
        imported(parts)


def changed(label, **fields):
    parts = trainer()
    return parts | {label: replace(parts[label], **fields)}


@pytest.mark.parametrize(
    ("parts", "options", "note"),
    [
        (
            changed("cockpit", extra=[module("ModuleResourceIntake", intakeEnabled=False)]),
            {},
            "no open air intake",
        ),
        (trainer() | {"j": Placed("jet", (0, 11, -2), extra=["istg = 1"])}, {}, "different stages"),
        (changed("nose gear", position=(0, 9.5, 0.3)), {}, "may tip over"),
        (
            changed("cockpit", turn=then(AHEAD, about("z", 90))),
            {"tilt": about("x", -90)},
            "on its side",
        ),
    ],
)
def test_what_may_surprise_the_player_is_pointed_out(imported, parts, options, note):
    assert said(imported(parts, **options), note)
    assert not said(imported(trainer(), **options), note)


def test_a_part_twice_is_never_taken_for_one(game):
    craft = game / "Ships/SPH/Trainer.craft"
    write(craft, craft.read_text("utf-8").replace("wing_104", "wing_103"))
    with pytest.raises(InputError, match="'wing_103' twice"):
        importer.import_craft(craft)


def test_unknown_parts_are_named_and_can_be_left_out(imported):
    parts = trainer()
    parts["box"] = Placed("mod.box", (0, 11, 0), extra=[fuel(50)])
    parts["rudder"].parent = "box"
    with pytest.raises(InputError, match=r'(?s)lacks: mod\.box\..*--leave-out "mod.box"'):
        imported(parts)
    result = imported(parts, leave_out=["mod_box"])
    assert (result.definition.mass, len(result.definition.surfaces)) == (3350, 4)
    assert said(result, "Left out, with their mass, fuel and drag: mod.box")
    with pytest.raises(InputError, match=r"no part 'mod\.fox'.*Did you mean 'mod\.box'"):
        imported(parts, leave_out=["mod.fox"])
