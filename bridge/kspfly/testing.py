"""pytest fixtures. Put `pytest_plugins = ["kspfly.testing"]` in your top `conftest.py`.

Every test that uses the emulator runs once for each kRPC version, unless its marker names one:

    @pytest.mark.emulator(krpc_version="0.6.0", start="runway")
    def test_takes_off(ksp_bridge, faults): ...
"""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from kspfly.emulator import Emulator, Faults
    from kspfly.rpc.server import BridgeServer

pytest.register_assert_rewrite("kspfly.conformance")

FREE_PORT = "127.0.0.1:0"
TEST_SPEED = 1000.0


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "emulator(**settings): settings of kspfly's emulator")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "krpc_version" not in metafunc.fixturenames or _parametrises_version(metafunc):
        return
    from kspfly.emulator import VERSIONS

    chosen = _marked_settings(metafunc.definition).get("krpc_version", VERSIONS)
    metafunc.parametrize("krpc_version", [chosen] if isinstance(chosen, str) else chosen)


def _parametrises_version(metafunc: pytest.Metafunc) -> bool:
    marks = metafunc.definition.iter_markers("parametrize")
    return any("krpc_version" in (mark.args or [mark.kwargs["argnames"]])[0] for mark in marks)


def _marked_settings(test: pytest.Item) -> dict[str, Any]:
    """A test's marker wins over its class's, and that over its module's."""
    marks = reversed(list(test.iter_markers("emulator")))
    return {key: value for mark in marks for key, value in mark.kwargs.items()}


@pytest.fixture
def sim_bridge() -> Iterator["BridgeServer"]:
    """A bridge over the simulator. Connect to its `address`."""
    from kspfly.rpc.server import BridgeServer
    from kspfly.session.local import LocalBridge
    from kspfly.sim.provider import SimProvider

    with BridgeServer(LocalBridge(SimProvider()), FREE_PORT) as server:
        yield server


@pytest.fixture
def emulator(request: pytest.FixtureRequest, krpc_version: str) -> Iterator["Emulator"]:
    """The emulated game, at high speed, with the settings of the test's `emulator` marker."""
    from kspfly.emulator import Emulator

    settings = {"speed": TEST_SPEED, **_marked_settings(request.node), "krpc_version": krpc_version}
    with Emulator(FREE_PORT, **settings) as game:
        yield game


@pytest.fixture
def faults(emulator: "Emulator") -> "Faults":
    """Makes things go wrong in `emulator`."""
    return emulator.faults


@pytest.fixture
def ksp_bridge(emulator: "Emulator") -> Iterator["BridgeServer"]:
    """A bridge that flies `emulator` as it would the game. Connect to its `address`."""
    from kspfly.ksp.provider import KspProvider
    from kspfly.rpc.server import BridgeServer
    from kspfly.session.local import LocalBridge

    with (
        closing(KspProvider(emulator.address)) as provider,
        BridgeServer(LocalBridge(provider), FREE_PORT) as server,
    ):
        yield server
