"""Sets of problems: our JSON, or the challenge's `problems.py`, which is read and never run."""

import ast
import json
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field

from kspfly.errors import InputError
from kspfly.tasks.base import Problem, ProblemSet
from kspfly.tasks.routing.generated import NAME, SETS, built_in
from kspfly.tasks.routing.map_files import read_map
from kspfly.tasks.routing.maps import RouteMap
from kspfly.tasks.routing.settings import Trips

_CLONE_PROBLEMS, _CLONE_MAPS = Path("problem", "problems.py"), Path("drp_env", "map")


class _Entry(Trips):
    model_config = ConfigDict(extra="ignore")

    id: int | str
    map: str
    drones: int = Field(ge=1, validation_alias=AliasChoices("drones", "drone_num"))
    starts: list[int] = Field(validation_alias=AliasChoices("starts", "start"))
    goals: list[int] = Field(validation_alias=AliasChoices("goals", "goal"))


def read_problems(problems: Path | None, maps: Path | None) -> ProblemSet:
    """The problems, checked. Either path may be the challenge's clone."""
    path = problems or maps or Path()
    if path.is_dir():
        found = [path / name for name in (_CLONE_PROBLEMS, "problems.json", "problems.py")]
        if not (path := next(filter(Path.is_file, found), path)).is_file():
            raise InputError(f"{path} holds no problems. Give their file with --problems.")
    folders = [maps / _CLONE_MAPS, maps / "maps", maps] if maps else []
    folders = folders or [
        path.resolve().parents[1] / _CLONE_MAPS,
        path.parent / "maps",
        path.parent,
    ]
    listed, atlas = _entries(path), {}
    if not (isinstance(listed, list) and listed):
        raise InputError(f"{path} must hold a list of problems: id, map, drones, starts, goals.")
    parsed = [_Entry.parse(entry, f"{path}, entry {at}") for at, entry in enumerate(listed, 1)]
    for problem in parsed:
        if problem.map not in atlas:
            atlas[problem.map] = _find_map(problem.map, folders)
        problem.check(atlas[problem.map], problem.drones, f"{path}, problem {problem.id}")
    made = [
        Problem(
            each.model_dump(include={"id", "map", "drones"}),
            {"map": atlas[each.map].model_dump(), "drones": each.drones},
            each.model_dump(include={"starts", "goals"}),
        )
        for each in parsed
    ]
    # Collisions count problems, each by the share of its episodes that ended in one.
    return ProblemSet(
        made, {"cost": "sum", "goal_rate": "mean", "collisions": "sum"}, ("view", "shield")
    )


def _entries(path: Path) -> Any:
    try:
        if path.suffix != ".py":
            return json.loads(path.read_bytes())
        for statement in ast.parse(path.read_bytes()).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id="instances")], value=value):
                    return ast.literal_eval(value)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, SyntaxError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a plain list of problems: {error}. Correct it.") from None
    raise InputError(f"{path} has no list named 'instances'. Give the challenge's problems.py.")


def _find_map(name: str, folders: list[Path]) -> RouteMap:
    for folder in (
        *(each / name for each in folders),
        *(each for each in folders if each.name == name),
    ):
        if folder.is_dir():
            return read_map(folder)
    if NAME.fullmatch(name) and name not in SETS:
        return built_in(name)[0]
    raise InputError(f"{folders[-1]} has no map '{name}'. Give the folder that holds it as --maps.")
