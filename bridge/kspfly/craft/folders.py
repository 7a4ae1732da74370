"""Finds the game's folder, and a craft in it by name."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kspfly.craft.config_node import read_text
from kspfly.errors import InputError, suggest

_STEAM_IN_HOME = (
    ".steam/steam",
    ".local/share/Steam",
    ".var/app/com.valvesoftware.Steam/.local/share/Steam",
    "snap/steam/common/.local/share/Steam",
    "Library/Application Support/Steam",
)
_STEAM_KEY = r"Software\Valve\Steam"
_CRAFT_IN_GAME = ("Ships/**/*.craft", "saves/*/Ships/**/*.craft", "GameData/*/*/Ships/**/*.craft")


def locate(craft: str | Path, game: Path | None = None) -> tuple[Path, Path]:
    """The file that `craft`, a path or a craft's name, stands for, and its game's folder."""
    path = Path(os.path.expanduser(craft))  # noqa: PTH111 - a craft's name may begin with ~
    if os.path.isfile(path):  # noqa: PTH113 - or be too long for a path
        return path, _find_game(game, path)
    if os.path.isfile(save := path / "persistent.sfs"):  # noqa: PTH113
        return locate(save, game)
    if len(path.parts) > 1 and os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder. Name one .craft or .sfs file.")
    if path.suffix.lower() == ".sfs" or (path.suffix.lower() == ".craft" and len(path.parts) > 1):
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        game = _find_game(game, None)
    except InputError as error:
        raise InputError(f"There is no file '{craft!s:.80}' here. {error}") from None
    return _find_craft(str(craft).removesuffix(".craft"), game), game


def _is_game(folder: Path) -> bool:
    return (folder / "GameData").is_dir()


def _find_game(given: Path | None, craft: Path | None) -> Path:
    if given is not None:
        given = given.expanduser()
        for folder in (given, *given.absolute().parents):
            if _is_game(folder):
                return folder
        raise InputError(
            f"{given} is not the game's folder. Give --game the folder that holds GameData."
        )
    around = [*craft.absolute().parents, *craft.resolve().parents] if craft else []
    for folder in (*around, Path.cwd(), *Path.cwd().parents, *_steam_games()):
        if _is_game(folder):
            return folder
    raise InputError(
        f"The parts come from the game, which is not {f'around {craft}' if craft else 'here'} or "
        "in Steam's usual folders. Name the folder that holds GameData: "
        "kspfly import CRAFT --game DIR"
    )


def _steam_games() -> Iterator[Path]:
    homes = [Path.home() / folder for folder in _STEAM_IN_HOME]
    for variable in ("PROGRAMFILES(X86)", "PROGRAMFILES"):
        if programs := os.environ.get(variable):
            homes.append(Path(programs) / "Steam")
    if sys.platform == "win32":  # where Steam may be on any drive
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _STEAM_KEY) as key:
            homes.insert(0, Path(winreg.QueryValueEx(key, "SteamPath")[0]))
    for home in homes:
        libraries, listing = [home], home / "steamapps" / "libraryfolders.vdf"
        if listing.is_file():
            others = re.findall(r'"path"\s+"([^"]+)"', read_text(listing))
            libraries += [Path(other.replace("\\\\", "\\")) for other in others]
        for library in libraries:
            yield library / "steamapps" / "common" / "Kerbal Space Program"


def _find_craft(name: str, game: Path) -> Path:
    files = sorted(file for pattern in _CRAFT_IN_GAME for file in game.glob(pattern))
    alike = [file for file in files if _as_file_name(file.stem) == _as_file_name(name)]
    found = [file for file in alike if file.stem == name] or alike
    # A file that was renamed, or saved by the game at launch, has its craft's name only inside.
    found = found or [file for file in files if _name_inside(file) == name.casefold()]
    if not found:
        cure = suggest(name, {file.stem for file in files})
        raise InputError(f"There is no file or craft '{name:.80}' in {game}. {cure}")
    if len({read_text(file) for file in found}) > 1:
        paths = "".join(f'\n  "{file}"' for file in found)
        raise InputError(f"{len(found)} craft are called '{name}'. Give the path of one:{paths}")
    return found[0]


def _name_inside(file: Path) -> str:
    with file.open(encoding="utf-8", errors="replace") as lines:
        return lines.readline(500).partition("ship =")[2].strip().casefold()


def _as_file_name(name: str) -> str:
    """The game writes an underscore for each character that it keeps out of file names."""
    return re.sub(r"""[\\/:*?"<>|.']""", "_", name.strip().casefold())
