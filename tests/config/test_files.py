from typing import Annotated

import pytest

from kspfly.cli.options import gather
from kspfly.config.files import names_file, with_files_read
from kspfly.config.schema import Schema
from kspfly.config.settings import Settings
from kspfly.emulator.settings import EmulatorSettings
from kspfly.rpc.serving import ServeSettings
from kspfly_agents.training.settings import run_schemas

Route = Annotated[str | dict, names_file("yaml", built_in="home", content_key="name")]


class Own(Settings):
    title: str = ""
    route: Route | list[Route] | dict[str, Route] | None = None
    by_role: dict[str, Route | list[Route]] = {}  # noqa: RUF012


OWN = Own.schema_with_defaults()
NAMES = [
    "Swift #2",
    "#autoLOC_1",
    "a: b",
    "007",
    "yes",
    "1.10",
    "[WIP] Jet",
    "*Star",
    "'Tis",
    "- x",
]


@pytest.mark.parametrize("name", NAMES)
def test_text_from_the_command_line_arrives_as_written(name):
    values = gather(None, [f"ksp.vessels.lead={name}"], ServeSettings.model_json_schema())
    assert values == {"ksp": {"vessels": {"lead": name}}}


def test_other_values_from_the_command_line_are_yaml():
    given = ["names=[Swift #2, 007, no, 'a, b', &co]", "sas=yes", "heading=045", "saves=null"]
    values = gather(None, [*given, "start='runway'"], EmulatorSettings.model_json_schema())
    names = ["Swift #2", "007", "no", "a, b", "&co"]
    assert values == {"names": names, "sas": True, "heading": 45, "saves": None, "start": "runway"}


def test_marked_paths_are_read_at_any_depth_and_nothing_else_is(tmp_path):
    for name in ("a.yaml", "home", "bare"):
        (tmp_path / name).write_text("name: b.yaml")
    content = {"name": "b.yaml"}
    given = {
        "title": "a.yaml",
        "route": {"lead": "a.yaml"},
        "by_role": {"x": ["home", "bare", content, tmp_path / "a.yaml"]},
    }
    assert with_files_read(given, Schema(OWN), tmp_path) == {
        "title": "a.yaml",
        "route": {"lead": content},
        "by_role": {"x": ["home", content, content, content]},
    }
    assert with_files_read({"route": content}, Schema(OWN), tmp_path) == {"route": content}


def test_a_later_file_replaces_an_earlier_one_and_a_key_changes_it(tmp_path):
    (tmp_path / "a.yaml").write_text("name: A\ngear: 3")
    (tmp_path / "b.yaml").write_text("name: B")
    given = [f"route={tmp_path}/a.yaml", f"route={tmp_path}/b.yaml", "route.mass=2"]
    values = gather(None, [*given, f"training.task.route={tmp_path}/a.yaml"], *run_schemas(OWN))
    assert values["route"] == {"name": "B", "mass": 2}
    assert values["training"]["task"]["route"] == {"name": "A", "gear": 3}
