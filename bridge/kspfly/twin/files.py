"""A twin's file and its picture."""

from pathlib import Path

from kspfly.craft.files import written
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
