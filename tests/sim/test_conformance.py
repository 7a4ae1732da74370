import pytest

from kspfly.conformance import BackendConformance
from kspfly.sim.provider import SimProvider


class TestTheSimulator(BackendConformance):
    @pytest.fixture
    def provider(self):
        return SimProvider()
