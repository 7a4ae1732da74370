"""Install kspfly as a user would, in a clean environment outside the checkout, and use it.

From git, it is the last commit that is installed. `bridge` is the bridge alone.
"""

import argparse
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
SHORT = ("--set", "episode_seconds=20")
FREE_PORT = ("--listen", "127.0.0.1:0")
USERS_TEST = """
import kspfly
pytest_plugins = ["kspfly.testing"]

def test_a_step(ksp_bridge):
    with kspfly.open_session("cruise", ksp_bridge.address) as session:
        session.reset(options={"engage": True})
        assert session.step("autopilot").valid.all()
"""


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        venv.create(folder / "env", with_pip=True)
        self._programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        self._variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def start(self, program: str, *arguments: object) -> subprocess.Popen[str]:
        words = [self._programs / program, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(words, cwd=self.folder, env=self._variables, text=True, **pipes)

    def run(self, *command: object, succeeds: bool = True) -> str:
        process = self.start(*command)
        output = process.communicate()[0]
        if (process.returncode == 0) != succeeds or "Traceback" in output:
            sys.exit(f"{command} ended with status {process.returncode}:\n{output}")
        return output

    def install(self, *packages: object) -> None:
        self.run("pip", "install", "-q", "-c", ROOT / "constraints.txt", *packages)

    @contextmanager
    def serving(self, *arguments: object) -> Iterator[str]:
        """The address of a kspfly command that listens."""
        with self.start("kspfly", *arguments, *FREE_PORT) as process:
            try:
                ready = (line for line in process.stdout if line.startswith("listening on"))
                yield (next(ready, "") or sys.exit(f"{arguments} did not start.")).split()[-1]
            finally:
                process.terminate()


def use_learners(user: Installation) -> None:
    user.run("kspfly", "train", "cruise", "--out", "run", "--set", "training.steps=30000", *SHORT)
    if not (user.folder / "run" / "report.html").is_file():
        sys.exit("Training left no report.")
    if "Finished after 20.0 s" not in user.run("kspfly", "fly", "cruise", *SHORT):
        sys.exit("The pretrained policy did not finish its flight.")
    for task in ("formation", "battlespace", "dogfight", "routing"):
        output = user.run("kspfly", "eval", task, "--episodes", 2, "--json")
        if json.loads(output.splitlines()[-1])["policy"] not in (task, "mpnn", "maddpg"):
            sys.exit(f"'{task}' has no pretrained policy.")


def use_bridge(user: Installation) -> None:
    if heavy := re.findall("torch|tensorboard|matplotlib", user.run("pip", "freeze")):
        sys.exit(f"The bridge alone brought {heavy}.")
    with user.serving("emulate", "--speed", 50, "--set", "sas=true") as game:
        user.run("kspfly", "save-start", "--as-is", "--krpc", game)
        user.run("kspfly", "doctor", "--krpc", game)
        with (
            user.serving("serve", "--backend", "ksp", "--krpc", game) as bridge,
            user.serving("watch", "--address", bridge) as page,
        ):
            flight = "fly", "cruise", "--address", bridge, "--speed", 50, *SHORT
            user.run("kspfly", *flight)
            with build_opener(ProxyHandler({})).open(f"http://{page}/", timeout=30) as answer:
                if b"<canvas" not in answer.read():
                    sys.exit("'watch' served no page.")
    game = user.folder / "game"
    runpy.run_path(str(ROOT / "tests" / "tiny_game.py"))["write_game"](game)
    user.run("kspfly", "import", game / "Ships" / "SPH" / "Trainer.craft")
    user.run("kspfly", "report", "logs")
    for command in ("train", "eval", "sweep"):
        if "pip install" not in user.run("kspfly", command, "cruise", succeeds=False):
            sys.exit(f"'{command}' did not say how to get the learners.")
    user.install("pytest")
    (user.folder / "test_mine.py").write_text(USERS_TEST)
    user.run("pytest", "test_mine.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git", "bridge"])
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as folder:
        user = Installation(Path(folder))
        package = ROOT / "bridge" if source == "bridge" else f"git+{ROOT.as_uri()}"
        if source == "wheel":
            user.run("pip", "wheel", "-q", "--no-deps", ROOT)
            (package,) = user.folder.glob("*.whl")
        user.install(package)
        (use_bridge if source == "bridge" else use_learners)(user)
    print(f"Installed from {source}, and it works.")


if __name__ == "__main__":
    main()
