import os
import subprocess
import sys

import pytest

from support import ROOT, running

# The suite runs on two workers; threads in the maths libraries would fight them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# It starts hundreds of processes, and each would compile our source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

WARM_UP = """
import sys, kspfly
for task in sys.argv[1:]:
    session = kspfly.open_session(task)
    session.reset()
    session.step(session.info.spec.pilots[0])
"""


def pytest_sessionstart(session):
    """Compile the tasks once, before every worker and server would do so at the same time."""
    if not hasattr(session.config, "workerinput"):
        halves = ("cruise", "dogfight", "trip"), ("routing", "battlespace", "tracking")
        compilers = [subprocess.Popen([sys.executable, "-c", WARM_UP, *half]) for half in halves]
        assert not any([compiler.wait() for compiler in compilers])  # noqa: C419 - wait for both


def outside_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    if not folder.is_dir():
        reason = f"the outside recordings are not at {folder}"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def game_data():
    """Recordings from the game, which have no licence and so are kept outside the project."""
    return outside_data("kerbin")


@pytest.fixture(scope="session")
def drp_data():
    """The routing benchmark's maps and problems, and episodes recorded from its own code."""
    return outside_data("drp")


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """Of `kspfly serve` on the simulator, in a process that all tests share."""
    with running("serve", "--listen", "127.0.0.1:0", cwd=tmp_path_factory.mktemp("serve")) as serve:
        yield serve.address()


@pytest.fixture(params=["local", "remote"])
def anywhere(request):
    """An `address` argument for each place where a session can run."""
    return request.getfixturevalue("address") if request.param == "remote" else None
