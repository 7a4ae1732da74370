import subprocess
import sys

import numba
from numba.core import event

from kspfly.numerics import compiler

KERNEL = """
from kspfly.numerics.compiler import kernel
from mine import near
from mine.inner import deep

@kernel
def total():
    return near.VALUE + deep.VALUE
"""
REPORT = """
import pathlib, sys
from importlib import import_module
from kspfly.numerics import compiler

def run():
    for name in [name for name in sys.modules if name.startswith("mine")]:
        del sys.modules[name]
    compiler._digest.cache_clear()  # as in a new process
    total = import_module("mine.sums").total
    print(total(), len(total.stats.cache_hits))

run()
run()
for name in sys.argv[1:]:
    pathlib.Path(f"mine/{name}.py").write_text("VALUE = 2")
    run()
"""


def test_cached_code_is_renewed_when_anything_in_its_package_changes(tmp_path):
    changed, files = ["near", "inner/deep"], {"__init__": "", "sums": KERNEL, "inner/__init__": ""}
    (tmp_path / "mine" / "inner").mkdir(parents=True)
    for name, text in (files | dict.fromkeys(changed, "VALUE = 1")).items():
        (tmp_path / "mine" / f"{name}.py").write_text(text)
    script = f"import sys; sys.dont_write_bytecode = True\n{REPORT}"
    printed = subprocess.check_output([sys.executable, "-c", script, *changed], cwd=tmp_path)
    assert printed.decode().splitlines() == ["2 0", "2 1", "3 0", "4 0"]


def test_a_user_at_a_terminal_hears_once_that_our_code_is_being_compiled(capsys, monkeypatch):
    def compile_one(module):
        function = lambda: 1  # noqa: E731
        function.__module__ = module
        numba.njit(function)()
        return capsys.readouterr().err

    with event.install_listener("numba:compile", compiler._Announcer()):
        assert compile_one("kspfly.errors") == ""  # into a pipe or a log
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        assert compile_one(__name__) == ""
        assert compiler.COMPILING in compile_one("kspfly.errors")
        assert compile_one("kspfly.errors") == ""
