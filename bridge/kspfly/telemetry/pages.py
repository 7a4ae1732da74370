"""What the report and the live page share: their markup, and numbers packed for a browser."""

import base64
import hashlib
import html
import json
import zlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array
from kspfly.sim.choices import CHOICE, SERIAL
from kspfly.tasks import journey
from kspfly.tasks.board import LINES, MARKS, PLACES
from kspfly.telemetry.events import Event, sides_of
from kspfly.telemetry.metadata import Metadata
from kspfly.telemetry.sampler import DETAIL

_SHARED_SCRIPTS = (
    *("basics", "canvas", "planet", "flight", "gestures", "track", "attitude", "board"),
    *("journey", "quantities", "charts", "events", "player", "cockpit"),
)
_OWN_SCRIPTS = {"report": ("logs", "tables", "report"), "watch": ("stream", "watch")}
_ALWAYS = ("step", "elapsed", "alive", "terminated", "reward")
_TELEMETRY = (
    *("latitude", "longitude", "altitude", "pitch", "roll", "heading", "airspeed", "mach"),
    *("vertical_speed", "angle_of_attack", "sideslip", "g_load", "fuel", "spool", "throttle"),
    *("stick_pitch", "stick_roll", "stick_yaw", "crashed"),
)
_PRECISE = ("elapsed", "latitude", "longitude", "touchdown_latitude", "touchdown_longitude")
_ROUTE, _RUNWAYS = DETAIL + journey.ROUTE, DETAIL + journey.RUNWAYS
_OBSERVATIONS_SHOWN = 6  # of a task without aircraft


def about(metadata: Metadata) -> dict[str, Any]:
    """The metadata as the pages get it."""
    return {**metadata.model_dump(mode="json"), "sides": sides_of(metadata)}


def told(events: Sequence[Event], elapsed: Array) -> list[dict[str, Any]]:
    """Events as the pages get them. `elapsed` is (steps, names)."""
    return [
        {"time": elapsed[at, 0].item(), "kind": kind, "text": text, "who": who}
        for at, kind, text, who in events
    ]


def shown_columns(metadata: Metadata) -> list[str]:
    """The columns of a log that the pages draw."""
    observations = [f"obs_{name}" for name in metadata.observation_names[:_OBSERVATIONS_SHOWN]]
    state = [*_TELEMETRY, *metadata.targets] if metadata.aircraft else []
    state += [column for columns in metadata.named_details.values() for column in columns]
    state += [_ROUTE, _RUNWAYS] if metadata.has_journey else []
    drawn = (MARKS, LINES, PLACES) if metadata.board else ()
    state += [DETAIL + name for name in drawn if name in metadata.detail_shapes]
    details = [  # those with one number in each row
        DETAIL + name
        for name, shape in metadata.detail_shapes.items()
        if len(shape) == metadata.is_by_row(name)
        and name not in (CHOICE, SERIAL, *metadata.named_details)
    ]
    return list(
        dict.fromkeys([*_ALWAYS, *(state or observations), *metadata.reward_columns, *details])
    )


def packed(columns: Mapping[str, Array]) -> dict[str, Any]:
    """Columns of (steps, names) as `unpack` in flight.js reads them."""
    layout, parts, plans = [], [], _plans(columns)
    for name, values in columns.items():
        if plans and name in (_ROUTE, _RUNWAYS):
            continue
        kind = np.dtype("<f8" if name in _PRECISE else "<f4")
        layout.append([name, values.shape[1], kind.itemsize])
        # Grouping the numbers' first bytes, then their second and so on, halves the file.
        planes = np.ascontiguousarray(values.T, kind).view(np.uint8).reshape(-1, kind.itemsize)
        parts.append(planes.T.tobytes())
    data = base64.b64encode(zlib.compress(b"".join(parts), 1)).decode()
    return {"steps": len(columns["elapsed"]), "layout": layout, "data": data, "plans": plans}


def _plans(columns: Mapping[str, Array]) -> list[dict[str, Any]]:
    """A journey's route and runways, at the first step and wherever they change."""
    if not {_ROUTE, _RUNWAYS, "phase"} <= columns.keys():
        return []

    def records(values: Array, names: tuple[str, ...]) -> list[dict[str, float] | None]:
        rows = values.reshape(-1, len(names))
        return [
            dict(zip(names, r.tolist(), strict=True)) if np.isfinite(r).all() else None
            for r in rows
        ]

    changed = np.diff(np.nan_to_num(columns[_ROUTE]), axis=0, prepend=np.inf).any(axis=1)
    return [
        {
            "time": columns["elapsed"][step, 0].item(),
            "route": list(filter(None, records(columns[_ROUTE][step], journey.ROUTE_COLUMNS))),
            "runways": records(columns[_RUNWAYS][step], journey.RUNWAY_COLUMNS),
        }
        for step in np.flatnonzero(changed)
    ]


def page(kind: str, title: str, data: Any) -> str:
    """The whole of the "report" or "watch" page. It may run no other script, and load nothing."""
    script = "\n".join(_static(f"{name}.js") for name in (*_SHARED_SCRIPTS, *_OWN_SCRIPTS[kind]))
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
<script id="phases" type="application/json">{json.dumps(journey.PHASES)}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _static(name: str) -> str:
    return files("kspfly.telemetry").joinpath("static", name).read_text("utf-8")
