import pytest

from kspfly.conformance import BackendConformance
from kspfly.jsbsim.backend import JsbsimProvider
from kspfly.jsbsim.settings import JsbsimSettings


class TestAJet(BackendConformance):
    @pytest.fixture
    def provider(self):
        return JsbsimProvider(JsbsimSettings(aircraft="f15"))


class TestAPropellerAircraft(BackendConformance):
    start = {"altitude": 1000.0, "mach": 0.16, "heading": 90.0}  # noqa: RUF012

    @pytest.fixture
    def provider(self):
        return JsbsimProvider(JsbsimSettings(aircraft="c172p"))
