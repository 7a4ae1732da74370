import re

import pytest

from support import kspfly

PLACES = """\
places: {buoy: [-0.2, -74.1]}
runways:
  near: {start: [-0.3, -73.4], end: [-0.3, -73.25], elevation: 30}
"""


@pytest.mark.slow
def test_the_shipped_policy_flies_to_a_users_own_runway_and_fly_says_how_it_landed(tmp_path):
    (tmp_path / "places.yaml").write_text(PLACES)
    route = "--to", "near", "--via", "buoy", "--config", "places.yaml"
    said = kspfly("fly", "trip", *route, "--speed", 1e4, "--seed", 0, cwd=tmp_path).stdout
    assert re.search(r"Take-off, \d+\.\d km to go.*Final, .*Flare.*Roll-out", said, re.DOTALL)
    assert re.search(r"Touched down at \d+ m/s, sinking at [0-2]\.\d m/s, \d+ m past the", said)
    assert "Stopped on the runway" in said
    assert "landed 100" in said
    assert "takes over" not in said, "the guard left all of it to the policy"


@pytest.mark.slow
def test_a_route_for_a_task_that_has_none_is_refused(tmp_path):
    result = kspfly("fly", "cruise", "--to", "island", cwd=tmp_path, check=False)
    assert "'cruise' follows no route. Fly 'trip'" in result.stderr
