import pytest

from kspfly.conformance import BackendConformance


class TestTheGame(BackendConformance):
    @pytest.fixture
    def provider(self, rig, version):
        return rig(version, ksp={"settle_seconds": 25}).provider
