"""Install kspfly as a user would, in a clean environment outside the checkout, and use it.

From git, it is the last commit that is installed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHORT = ("--set", "episode_seconds=20")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"])
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as folder:
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

        def run(*command: object) -> str:
            words = [str(word) for word in command]
            return subprocess.check_output(words, cwd=folder, env=variables, text=True)

        venv.create(Path(folder, "env"), with_pip=True)
        programs = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")
        pip, kspfly = programs / "pip", programs / "kspfly"
        package = f"git+{ROOT.as_uri()}"
        if source == "wheel":
            run(pip, "wheel", "-q", "--no-deps", ROOT)
            (package,) = Path(folder).glob("*.whl")
        run(pip, "install", "-q", "-c", ROOT / "constraints.txt", package)

        run(kspfly, "train", "cruise", "--out", "run", "--set", "training.steps=30000", *SHORT)
        if not Path(folder, "run", "report.html").is_file():
            sys.exit("Training left no report.")
        if "Finished after 20.0 s" not in run(kspfly, "fly", "cruise", *SHORT):
            sys.exit("The pretrained policy did not finish its flight.")
        for task in ("formation", "battlespace", "dogfight", "routing"):
            result = json.loads(run(kspfly, "eval", task, "--episodes", 2, "--json"))
            if result["policy"] not in (task, "mpnn"):
                sys.exit(f"'{task}' has no pretrained policy.")
    print(f"Installed from {source}: training and the pretrained policies work.")


if __name__ == "__main__":
    main()
