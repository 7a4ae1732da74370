"""Commands whose terminal closes."""

import os
import select
import signal
import subprocess
import sys

import pytest

from kspfly.cli.signals import on_stop_signal
from support import KSPFLY, PATIENCE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")


@pytest.fixture
def stops(monkeypatch):
    """A list for them. Afterwards, the outputs and the hang-up's handler are put back."""
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))
    usual = signal.signal(signal.SIGHUP, lambda *_: pytest.fail("the process would have died"))
    yield []
    signal.signal(signal.SIGHUP, usual)


def test_hang_ups_stop_once_and_never_interrupt(stops):
    with on_stop_signal(lambda: stops.append(True)):
        for kind in (signal.SIGHUP, signal.SIGHUP, signal.SIGTERM):  # as at a logout
            signal.raise_signal(kind)
    signal.raise_signal(signal.SIGHUP)  # during the clean-up
    assert len(stops) == 2


def test_nohup_is_respected(stops):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with on_stop_signal(lambda: stops.append(True)):
        signal.raise_signal(signal.SIGHUP)
    assert not stops


def test_a_pipe_that_nobody_reads_is_a_stop_and_no_error(stops):
    class Unread:
        def write(self, text):
            raise BrokenPipeError

    sys.stdout = Unread()
    with on_stop_signal(lambda: stops.append(True)):
        print("flying")
    print("saving")
    assert stops


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "awaited", "status", "kept"),
    [
        ("collect cruise --policy autopilot --steps 500000", b"episode(s)", 130, "*/*-v0"),
        ("fly --policy autopilot", b"1 s", 0, "logs/*.parquet"),
    ],
)
def test_a_closed_terminal_costs_nothing_that_was_flown(command, awaited, status, kept, tmp_path):
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs), *KSPFLY, *command.split()],
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm"},
        start_new_session=True,
    )
    try:
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            seen = b""
            while awaited not in seen:
                assert select.select([ours], [], [], PATIENCE)[0], seen
                seen += terminal.read(65_536)
        assert process.wait(PATIENCE) == status
    finally:
        process.kill()
        process.wait()
        os.close(theirs)
    assert list(tmp_path.glob(kept))
