import os
import subprocess
import sys

import pytest

from support import ROOT, running

# The suite runs on two workers; threads in the maths libraries would fight them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_sessionstart(session):
    """Compile the simulator once, before every worker and server would do so at the same time."""
    if not hasattr(session.config, "workerinput"):
        warm_up = "import kspfly; kspfly.open_session('flight').reset()"
        subprocess.run([sys.executable, "-c", warm_up], check=True)


@pytest.fixture(scope="session")
def game_data():
    """Recordings from the game, which have no licence and so are kept outside the project."""
    folder = ROOT.parent / "shared" / "data" / "kerbin"
    if not folder.is_dir():
        reason = f"the game's recordings are not at {folder}"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """Of `kspfly serve` on the simulator, in a process that all tests share."""
    with running("serve", "--listen", "127.0.0.1:0", cwd=tmp_path_factory.mktemp("serve")) as serve:
        yield serve.address()


@pytest.fixture(params=["local", "remote"])
def anywhere(request):
    """An `address` argument for each place where a session can run."""
    return request.getfixturevalue("address") if request.param == "remote" else None
