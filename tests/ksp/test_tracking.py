import pytest

from kspfly.errors import InputError
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge


def test_engaging_holds_what_it_finds_and_a_reset_draws_a_modest_goal(rig):
    with LocalBridge(rig("0.7.0").provider).open(SessionRequest("tracking", {})) as session:
        step = session.reset(options={"engage": True})
        now = Telemetry(step.details["telemetry"][0, 0])
        assert step.details["goals"][0].tolist() == [
            now["altitude"],
            now["airspeed"],
            now["heading"],
        ]
        with pytest.raises(InputError, match="cannot start at a given 'pitch'"):
            session.reset(options={"pitch": 20})

        step = session.reset(seed=0)
        now, (altitude, airspeed, _) = (
            Telemetry(step.details["telemetry"][0, 0]),
            step.details["goals"][0],
        )
        assert 0 < altitude - now["altitude"] <= 300
        assert airspeed == pytest.approx(now["airspeed"], rel=0.05)
        assert session.info.settings["reach"]["heading"] == 45
