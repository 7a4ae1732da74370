"""Sets kspfly up in .venv, if that is not done yet, and runs a command there.

python run.py train cruise    any kspfly command
python run.py test            the tests; further arguments go to pytest
python run.py setup           only the set-up, with the developers' tools
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(with_tools: bool) -> None:
    pins = ROOT / "constraints.txt"
    recipe = (ROOT / "pyproject.toml").read_bytes() + pins.read_bytes() + bytes(ROOT)
    stamp = VENV / f"kspfly-{hashlib.sha256(recipe).hexdigest()[:12]}"
    done = stamp.read_text() if stamp.exists() else ""
    if done == "tools" or (done and not with_tools):
        return
    print(f"Installing kspfly into {VENV}. This happens once.", file=sys.stderr, flush=True)
    if not done:
        try:
            venv.create(VENV, with_pip=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"Cannot make {VENV}: {error}. On Debian or Ubuntu, install python3-venv.")
    install = ["-m", "pip", "install", "-q", "-c", pins.name, "-e", ".[dev]" if with_tools else "."]
    if subprocess.call([PYTHON, *install], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip says why above. Run this again to retry.")
    stamp.write_text("tools" if with_tools else "plain")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file is what an old Python meets first
        sys.exit("kspfly needs Python 3.11 or later. Install it, and run this with that one.")
    command, *rest = sys.argv[1:] or ["--help"]
    set_up(with_tools=command in ("test", "setup"))
    if command == "setup":
        return
    if command == "test":
        pytest = ["-m", "pytest", "-n", "2", "--dist", "worksteal"]
        child = subprocess.Popen([PYTHON, *pytest, *rest], cwd=ROOT)
    else:
        child = subprocess.Popen([PYTHON, "-m", "kspfly", command, *rest])
    # Ctrl-C reaches the child by itself, and it needs time to save.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    sys.exit(child.wait())


if __name__ == "__main__":
    main()
