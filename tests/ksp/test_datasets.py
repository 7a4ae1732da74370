import minari

from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.minari_export import write_minari


def test_a_dataset_from_the_game_says_that_it_does_not_know_its_aircraft(rig, tmp_path, caplog):
    bridge = LocalBridge(rig("0.7.0", aircraft="mallard").provider, logbook=Logbook())
    with bridge.open(SessionRequest("tracking", {}, log_dir=tmp_path)) as session:
        session.reset(options={"engage": True})
        session.step("autopilot")
    (said,) = write_minari([FlightLog(session.log_path)], tmp_path / "game-v0").notes
    dataset = minari.MinariDataset(tmp_path / "game-v0" / "data")
    assert "aircraft=" in said and said in dataset.storage.metadata["description"]

    with dataset.recover_environment(aircraft="mallard") as env:
        assert env.unwrapped.session.info.spec.conditions.aircraft == ("Mallard",)
    assert "default one" not in caplog.text
    with dataset.recover_environment() as env:
        assert env.observation_space == dataset.observation_space
    assert "flies the simulator's default one instead" in caplog.text
