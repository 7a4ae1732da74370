"""One learner, gathering from several bridges."""

import json
from contextlib import ExitStack

import pytest

from support import kspfly, running, settings_flags

SETTINGS = {
    **{"training.steps": 10**8, "training.worlds": 32, "training.validations": 1},
    **{"episode_seconds": 3, "agent.steps_per_update": 2000, "evaluation.episodes": 2},
}


@pytest.mark.slow
def test_a_dead_bridge_does_not_stop_the_others_and_may_come_back(address, tmp_path):
    with ExitStack() as processes:

        def start(*arguments):
            return processes.enter_context(running(*arguments, cwd=tmp_path))

        doomed = start("serve", "--listen", "127.0.0.1:0")
        where = doomed.address()
        flags = "--address", where, "--address", address, "--out", "run"
        train = start("train", "cruise", *flags, *settings_flags(SETTINGS))
        train.wait_for(" 0% ")
        doomed.wait_for("32 world(s)")
        doomed.process.kill()
        train.wait_for(f"Going on without {where}")
        revived = start("serve", "--listen", where)
        train.wait_for(f"{where} is back")
        revived.process.kill()
        train.process.terminate()
        train.finish()
    kspfly("train", "--resume", "run", *flags[:4], "--set", "training.steps=1000", cwd=tmp_path)
    assert json.loads((tmp_path / "run" / "evaluation.json").read_text())["episodes"] == 2
