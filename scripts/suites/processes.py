"""kspfly's commands as processes of their own."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

PATIENCE = 4 * 3600.0  # s that a command may live
ANY_PORT = "127.0.0.1:0"


class Command:
    """One that is running. Its errors go to our own standard error."""

    def __init__(self, process: subprocess.Popen[str], name: str) -> None:
        self.process = process
        self.name = name
        self.lines: list[str] = []  # those read so far

    def wait_for(self, text: str) -> str:
        """The next line of its output that holds `text`."""
        assert self.process.stdout
        for line in self.process.stdout:
            self.lines.append(line)
            if text in line:
                return line.strip()
        sys.exit(f"kspfly {self.name} ended without saying '{text}'.")

    def tell(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def finish(self) -> str:
        """All of its output, once it has succeeded."""
        self.lines += self.process.stdout or ()
        if self.process.wait():
            sys.exit(f"kspfly {self.name} failed.")
        return "".join(self.lines)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Processes(ExitStack):
    """Runs commands in `folder`, or in a temporary one, and ends them all on exit."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.folder = folder or Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.mkdir(parents=True, exist_ok=True)

    def start(self, *arguments: object, errors: bool = False) -> Command:
        """With `errors`, those are among its lines."""
        process = subprocess.Popen(
            [sys.executable, "-m", "kspfly", *map(str, arguments)],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if errors else None,
            text=True,
        )
        deadline = threading.Timer(PATIENCE, process.kill)
        deadline.start()
        self.callback(deadline.cancel)
        self.enter_context(process)
        self.callback(process.terminate)
        return Command(process, str(arguments[0]))

    def run(self, *arguments: object) -> str:
        return self.start(*arguments).finish()

    def serve(self, *arguments: object, listen: str = ANY_PORT) -> tuple[Command, str]:
        """`emulate` or `serve`, and its address once it listens."""
        server = self.start(*arguments, "--listen", listen)
        return server, server.wait_for("listening on").split()[-1]

    def emulate(self, version: str, *arguments: object) -> tuple[Command, str, str]:
        """The emulator at full speed, its address, and the address of a bridge to it."""
        game, krpc = self.serve("emulate", "--krpc-version", version, "--speed", 1000, *arguments)
        return game, krpc, self.serve("serve", "--backend", "ksp", "--krpc", krpc)[1]


def evaluate(task: str, *arguments: object) -> dict[str, dict[str, Any]]:
    """The figures of `kspfly eval` by pilot: the policy's, and then each baseline's."""
    with Processes() as processes:
        result = json.loads(processes.run("eval", task, "--json", *arguments))
    return {result["policy"]: result, **result["baselines"]}


def train(folder: Path, task: str, *arguments: object) -> dict[str, Any]:
    """The run's own evaluation, with the command's processor `cpu` seconds.

    A run that has already been finished in `folder` is not made again.
    """
    if not (kept := folder / "measured.json").exists():
        began = sum(os.times()[2:4])  # of child processes, which Windows does not count
        with Processes() as processes:
            processes.run("train", task, "--out", folder.resolve(), *arguments)
        figures = json.loads((folder / "evaluation.json").read_text())
        kept.write_text(json.dumps(figures | {"cpu": sum(os.times()[2:4]) - began}))
    return json.loads(kept.read_text())
