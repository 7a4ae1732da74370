"""The runner that makes docs/results.md."""

import re

import pytest
import results
from suites import losses
from suites.page import table

PAGE = """# Results
<!-- losses.offline -->
old
<!-- /losses.offline -->
Prose at 20°.
<!-- losses.live -->
other
<!-- /losses.live -->
"""


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "results.md").write_text(PAGE, "utf-8")
    return path


@pytest.fixture
def stand_in(monkeypatch):
    def offline(run):
        print("by aircraft")
        run.check(not run.workers, "it failed")
        yield table([{"Flights": run.size(2800, 2)}, {"Flights": 0, "Error": 0.12345}])
        yield "A sentence."

    monkeypatch.setattr(losses, "PARTS", [offline])


def test_a_part_rewrites_only_its_own_block(page, stand_in):
    block = "| Flights | Error |\n|---|---|\n| 2,800 |  |\n| 0 | 0.123 |\n\nA sentence."
    for _ in range(2):
        results.main(["losses.offline"], page)
        assert page.read_text("utf-8") == PAGE.replace("old", block)


@pytest.mark.parametrize("option", ["--quick", "--count=5", "--seed=0", "--policy=mine"])
def test_another_method_leaves_the_page_alone(page, stand_in, option, capsys):
    results.main(["losses", option], page)
    assert page.read_text("utf-8") == PAGE
    assert f"unchanged, because {option.partition('=')[0]}" in capsys.readouterr().out


def test_a_failure_is_written_and_then_reported(page, stand_in):
    with pytest.raises(SystemExit, match="offline: it failed"):
        results.main(["losses", "--workers=1"], page)
    assert "2,800" in page.read_text("utf-8")


@pytest.mark.parametrize(("name", "cure"), [("loses", "losses"), ("losses.life", "live")])
def test_a_wrong_name_is_refused_before_anything_is_measured(page, name, cure):
    with pytest.raises(SystemExit, match=f"Did you mean '{cure}'"):
        results.main(["losses", name], page)


def test_the_page_has_one_block_for_each_part():
    parts = [name for suite in results.SUITES for name in results.parts_named(suite)]
    blocks = re.findall(r"<!-- (\S+) -->\n.*?<!-- /\1 -->", results.PAGE.read_text("utf-8"), re.S)
    assert sorted(blocks) == sorted(parts)
