"""The bridge by itself. scripts/check_install.py really installs it."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest

from kspfly.cli import LEARNERS_PACKAGES, NEEDS_LEARNERS
from kspfly.tasks.registry import BUILT_IN
from support import PATIENCE, ROOT, kspfly

WHOLE, BRIDGE = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "bridge")
)
_OTHER_WORDS = {"cruise", "flight"}  # also a start of the emulator, and a scene of the game


def test_the_bridge_is_the_whole_without_the_learners_packages():
    kept = [
        each
        for each in WHOLE["dependencies"]
        if re.split("[<>=]", each)[0] not in LEARNERS_PACKAGES
    ]
    extras = {name: WHOLE["optional-dependencies"][name] for name in ("jsbsim", "minari")}
    assert (
        WHOLE | {"dependencies": kept, "optional-dependencies": extras}
    ).items() >= BRIDGE.items()


def test_version(tmp_path):
    assert kspfly("--version", cwd=tmp_path).stdout == f"kspfly {WHOLE['version']}\n"


def test_the_command_line_starts_without_the_compiler_and_with_one_blas_thread(monkeypatch):
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name)
    program = """
import contextlib, sys, kspfly.cli, threadpoolctl
with contextlib.suppress(SystemExit):
    kspfly.cli.main()
assert not {"numba", "pydantic", "grpc"} & sys.modules.keys()
assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())
assert all(getattr(kspfly, name) for name in kspfly.__all__)
"""
    subprocess.run([sys.executable, "-c", program, "--version"], check=True)


@pytest.mark.parametrize("command", ["train", "eval"])
@pytest.mark.slow
def test_without_the_learners_a_command_says_how_to_get_them(tmp_path, command):
    program = f"""
import sys
class Without:
    def find_spec(name, *_):
        if name in {LEARNERS_PACKAGES}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Without)
import kspfly.cli
kspfly.cli.main()
"""
    words = [sys.executable, "-c", program, command, "cruise"]
    result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == NEEDS_LEARNERS
    assert re.fullmatch(r"error: .* pip install \.\n", result.stderr)
    assert not any(tmp_path.iterdir())


def test_shared_code_compares_nothing_with_a_tasks_name():
    for path in (*ROOT.glob("bridge/kspfly/**/*.py"), *ROOT.glob("agents/**/*.py")):
        if "tasks" in path.relative_to(ROOT).parts:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Compare):
                texts = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
                assert not texts & (BUILT_IN.keys() - _OTHER_WORDS), f"{path}:{node.lineno}"
