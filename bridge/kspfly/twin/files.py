"""A twin's file and its picture."""

from pathlib import Path

from kspfly.config.yaml_files import read_yaml
from kspfly.craft.files import written
from kspfly.flight.envelope import Point
from kspfly.sim.definition import Covered
from kspfly.telemetry.files import whole_file
from kspfly.twin.fitting import Fitted
from kspfly.twin.picture import draw_test

_HEADING = (
    "Made by 'kspfly fit' from flight logs. It holds near the flight that `fit.covered` gives, "
    "with the gear up, and is a guess anywhere else."
)


def write_twin(fitted: Fitted, path: Path, picture: Path) -> None:
    with whole_file(path) as file:
        file.write(written(fitted.twin, [_HEADING]).encode())
    with whole_file(picture) as file:
        file.write(draw_test(fitted))


def measured_flight(path: Path) -> tuple[Point, tuple[float, float]]:
    """Of a twin's file: the middle of its logs, and their least and most airspeed."""
    covered = Covered.parse(read_yaml(path)["fit"]["covered"], str(path))
    return covered.middle, covered.airspeed
