"""Each failure gets its cure, and the flight is put back."""

import pytest

from kspfly.errors import StateError
from kspfly.flight.staging import Staging
from kspfly.ksp.vessel import aircraft
from kspfly.ksp.vessel.motion import read_motion
from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.game import RemoteGame
from kspfly.session.interface import SessionRequest

LONE = Staging()


def troubles(diagnosis, verdict="failed"):
    return {one.check: one.detail for one in diagnosis.findings if one.verdict == verdict}


def test_a_sound_game_passes_the_flight_check_and_is_left_as_it_was(rig, version):
    game = rig(version, sas=True, paused=True)
    game.tools.save_start(LONE, None)
    before = game.state()
    diagnosis = game.tools.diagnose(LONE, flight_check=True)
    assert {one.verdict for one in diagnosis.findings} == {"ok"}, diagnosis.findings
    assert {"start save", "roll stick", "attitude", "simulator"} < troubles(diagnosis, "ok").keys()
    after = game.state()
    assert (after.paused, after.held, after.active.override) == (True, False, False)
    assert after.active.sas
    assert after.ut - before.ut < 3


def test_a_flight_in_the_air_is_not_left_running_with_nobody_flying(rig):
    game = rig("0.7.0")
    assert "paused" in troubles(game.tools.diagnose(LONE, False), "ok")["your flight"]
    assert game.state().paused


def test_on_the_runway_it_asks_for_a_start_save_and_lights_nothing(rig):
    game = rig("0.5.4", start="runway")
    diagnosis = game.tools.diagnose(LONE, flight_check=False)
    assert diagnosis.healthy
    assert "kspfly save-start" in troubles(diagnosis, "warning")["start save"]
    assert not (game.state().paused or any(game.state().active.engines_lit))


def test_far_is_a_warning_although_its_forces_are_not_numbers_at_rest(rig):
    diagnosis = rig("0.5.4", start="runway", far=True).tools.diagnose(LONE, flight_check=False)
    assert diagnosis.healthy
    assert "FAR" in troubles(diagnosis, "warning")["aircraft"]


@pytest.mark.parametrize(
    ("fault", "arguments", "check", "cure"),
    [
        ("die", {}, "connection", "Start server"),
        ("auto_accept", {"on": False}, "connection", "Auto-accept"),
        ("leave_flight", {}, "scene", "Launch an aircraft"),
        ("pause_server_with_game", {}, "pausing", "Pause the server when the game pauses"),
        ("destroy", {}, "aircraft", "launch"),
        ("control_from", {"pitch": 90}, "aircraft", "Control from here"),
        ("other_mod_holds_throttle", {"throttle": 0}, "controls", "throttle is not as we set"),
        ("other_mod_holds_throttle", {"hidden": True}, "controls", "not follow the throttle"),
        ("other_mod", {}, "controls", "Another mod"),
        ("other_mod", {"hidden": True, "pitch": 0.05}, "controls", "Another mod"),
    ],
)
def test_a_failure_names_its_cure(rig, fault, arguments, check, cure):
    game = rig("0.6.0", ksp={"connect_seconds": 0.3} if fault == "auto_accept" else {})
    getattr(game.faults, fault)(**arguments)
    found = troubles(game.tools.diagnose(LONE, flight_check=False))
    assert list(found) == [check]
    assert cure in found[check]


def test_the_flight_check_would_catch_a_wrong_conversion_of_ours(rig, monkeypatch):
    def mistaken(*readings):
        fields = read_motion(*readings)
        return fields | {"latitude": fields["latitude"] + 1}

    monkeypatch.setattr(aircraft, "read_motion", mistaken)
    found = troubles(rig("0.7.0").tools.diagnose(LONE, flight_check=True))
    assert "latitude by 1.00" in found["attitude"]


def test_through_a_bridge_it_waits_its_turn_and_checks_a_team(rig):
    team = ("wingman_0", "lead")
    bridge = RemoteBridge(rig("0.7.0", aircraft_count=2, names=team[::-1]).serve().address)
    remote = RemoteGame(bridge)
    with bridge.open(SessionRequest("flight", {})), pytest.raises(StateError, match="Another"):
        remote.diagnose(Staging(team), flight_check=False)
    assert "kspfly-start-team2" in troubles(remote.diagnose(Staging(team), False))["start save"]
    assert "wingman_0, lead" in remote.save_start(Staging(team), None)
    assert remote.diagnose(Staging(team), False).healthy
