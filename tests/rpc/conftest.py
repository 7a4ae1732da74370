from contextlib import ExitStack

import pytest

from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.server import BridgeServer
from kspfly.rpc.sessions import Limits
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.tasks.registry import TaskRegistry


@pytest.fixture
def relay_bridge():
    """Starts a server that offers the relay task, under the given limits, and connects to it."""
    with ExitStack() as cleanup:

        def start(deadlines=None, **limits):
            bridge = LocalBridge(SimProvider(), TaskRegistry({"relay": "relay_task:Relay"}))
            server = cleanup.enter_context(BridgeServer(bridge, "127.0.0.1:0", Limits(**limits)))
            return RemoteBridge(server.address, deadlines)

        yield start
