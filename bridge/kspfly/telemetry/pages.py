"""What the report and the live page share: their markup, and numbers packed for a browser."""

import base64
import hashlib
import html
import json
import zlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array
from kspfly.sim.choices import CHOICE, SERIAL
from kspfly.tasks.board import MARKS
from kspfly.telemetry.metadata import Metadata
from kspfly.telemetry.sampler import DETAIL

_SHARED_SCRIPTS = ("flight", "planet", "track", "attitude", "board", "charts", "cockpit")
_TELEMETRY = (
    *("latitude", "longitude", "altitude", "pitch", "roll", "heading", "airspeed", "mach"),
    *("vertical_speed", "angle_of_attack", "sideslip", "g_load", "fuel", "spool", "throttle"),
    *("stick_pitch", "stick_roll", "stick_yaw", "crashed"),
)
_PRECISE = ("elapsed", "latitude", "longitude")
_OBSERVATIONS_SHOWN = 6  # of a task without aircraft


def shown_columns(metadata: Metadata) -> list[str]:
    """The columns of a log that the pages draw."""
    observations = [f"obs_{name}" for name in metadata.observation_names[:_OBSERVATIONS_SHOWN]]
    state = [*_TELEMETRY, *metadata.targets, *metadata.goal_columns] if metadata.aircraft else []
    state += [DETAIL + MARKS] if metadata.board else []
    terms = [f"reward_{term}" for term in metadata.reward_weights]
    details = [  # those with one number in each row
        DETAIL + name
        for name, shape in metadata.detail_shapes.items()
        if len(shape) == metadata.is_by_row(name) and name not in (CHOICE, SERIAL)
    ]
    return list(dict.fromkeys(["elapsed", *(state or observations), "reward", *terms, *details]))


def packed(columns: Mapping[str, Array]) -> dict[str, Any]:
    """Columns of (steps, names) as `unpack` in flight.js reads them."""
    layout, parts = [], []
    for name, values in columns.items():
        kind = np.dtype("<f8" if name in _PRECISE else "<f4")
        layout.append([name, values.shape[1], kind.itemsize])
        # Grouping the numbers' first bytes, then their second and so on, halves the file.
        planes = np.ascontiguousarray(values.T, kind).view(np.uint8).reshape(-1, kind.itemsize)
        parts.append(planes.T.tobytes())
    data = base64.b64encode(zlib.compress(b"".join(parts), 1)).decode()
    return {"steps": len(columns["elapsed"]), "layout": layout, "data": data}


def page(kind: str, title: str, data: Any) -> str:
    """The whole of the "report" or "watch" page. It may run no other script, and load nothing."""
    script = "\n".join(_static(f"{name}.js") for name in (*_SHARED_SCRIPTS, kind))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'"
    )
    as_json = json.dumps(data, allow_nan=False).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<link rel="icon" href="data:,">
<style>{_static("style.css")}</style>
<body class="{kind}">
{_static(f"{kind}.html").replace("<!-- cockpit -->", _static("cockpit.html"))}
<script id="data" type="application/json">{as_json}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _static(name: str) -> str:
    return files("kspfly.telemetry").joinpath("static", name).read_text("utf-8")
