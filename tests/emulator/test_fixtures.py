"""`kspfly.testing`, in a project of a user's own."""

import subprocess
import sys

import pytest

from support import PATIENCE

USERS_TESTS = """
import gymnasium as gym
import pytest

pytestmark = pytest.mark.emulator(aircraft_count=2)


def test_on_every_version(emulator, faults, krpc_version):
    assert emulator.settings.krpc_version == krpc_version
    faults.destroy(1)
    assert len(emulator.state().vessels) == 1


@pytest.mark.parametrize("krpc_version", ["0.5.4"])
def test_on_one_version(emulator):
    assert emulator.settings.krpc_version == "0.5.4"


@pytest.mark.emulator(krpc_version="0.7.0", aircraft_count=1)
def test_both_bridges_fly(sim_bridge, ksp_bridge, emulator):
    for bridge in (sim_bridge, ksp_bridge):
        with gym.make("kspfly:kspfly/Flight-v0", address=bridge.address) as env:
            env.reset()
            assert env.step([0.5, 0.1, 0, 0])[-1]["telemetry"]["airspeed"] > 50
    assert emulator.state().requests > 0
"""


@pytest.mark.slow
def test_the_fixtures_work_as_a_plugin(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["kspfly.testing"]')
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--strict-markers"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert "5 passed" in result.stdout.splitlines()[-1], result.stdout
