import subprocess
import sys

import numba
from numba.core import event

from kspfly.numerics import compiler

KERNEL = """
from kspfly.numerics.compiler import kernel
import mine.dotted
from . import relative
from mine.inner import (
    NAMED,  # a comment (with brackets)
)
try:
    import mine.indented as indented
except ImportError:
    raise

@kernel
def total():
    return mine.dotted.VALUE + relative.VALUE + NAMED + indented.VALUE
"""
REPORT = """
import pathlib, sys
from importlib import import_module
from kspfly.numerics import compiler

def run():
    for name in [name for name in sys.modules if name.startswith("mine")]:
        del sys.modules[name]
    compiler._digest.cache_clear(), compiler._read.cache_clear()  # as in a new process
    total = import_module("mine.sums").total
    print(total(), len(total.stats.cache_hits))

run()
for name in sys.argv[1:]:
    pathlib.Path(f"mine/{name}.py").write_text("VALUE = 2")
    run()
"""


def test_cached_code_is_renewed_when_anything_that_it_imports_changes(tmp_path):
    changed = ["unused", "dotted", "relative", "deep", "indented"]
    files = {"__init__": "", "sums": KERNEL, "inner/__init__": "from ..deep import VALUE as NAMED"}
    (tmp_path / "mine" / "inner").mkdir(parents=True)
    for name, text in (files | dict.fromkeys(changed, "VALUE = 1")).items():
        (tmp_path / "mine" / f"{name}.py").write_text(text)
    script = f"import sys; sys.dont_write_bytecode = True\n{REPORT}"
    printed = subprocess.check_output([sys.executable, "-c", script, *changed], cwd=tmp_path)
    assert printed.decode().splitlines() == ["4 0", "4 1", "5 0", "6 0", "7 0", "8 0"]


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
