import pytest

from kspfly.craft.importer import import_craft
from tiny_game import craft_text, write, write_game


@pytest.fixture(autouse=True)
def no_real_game(tmp_path, monkeypatch):
    """Keeps the search for Steam, and the files that are written, in the test's own folder."""
    for variable in ("HOME", "USERPROFILE", "PROGRAMFILES", "PROGRAMFILES(X86)"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def game(tmp_path):
    return write_game(tmp_path / "KSP")


@pytest.fixture
def imported(game):
    """Saves parts as a craft in the game, and imports that."""

    def run(parts, leave_out=(), **options):
        path = write(game / "Ships" / "SPH" / "Test.craft", craft_text(parts, **options))
        return import_craft(path, leave_out=leave_out)

    return run
