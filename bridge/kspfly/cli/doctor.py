"""`kspfly doctor`."""

import json
import platform
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kspfly.cli.game import (
    LOAD_WARNING,
    BridgeOption,
    GameTaskArgument,
    KrpcOption,
    reach_game,
    split_settings,
)
from kspfly.cli.options import ConfigOption, CredentialsOption, SetOption

if TYPE_CHECKING:
    from kspfly.ksp.doctor.findings import Diagnosis

REPORT_FORMAT = 1


def doctor(
    task: GameTaskArgument = "cruise",
    krpc: KrpcOption = None,
    address: BridgeOption = None,
    credentials: CredentialsOption = None,
    aircraft: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Compare this aircraft file, craft or built-in name with the active vessel.",
        ),
    ] = None,
    flight_check: Annotated[
        bool,
        typer.Option(
            "--flight-check", help="Also pulse each stick, compare with the simulator, and report."
        ),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write everything as JSON. A flight check or a comparison always writes one.",
        ),
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Check the game's set-up. It flies for a moment, loads the start save, and comes back."""
    from kspfly.errors import InputError
    from kspfly.ksp.doctor.aircraft_check import MEASUREMENT
    from kspfly.ksp.doctor.aircraft_plot import plot_errors
    from kspfly.tasks.airborne import staging_of
    from kspfly.telemetry.files import whole_file

    if aircraft is not None:
        assignments = [*(assignments or []), f"aircraft={json.dumps(aircraft, ensure_ascii=False)}"]
    bridge_settings, task_settings = split_settings(task, config, assignments)
    staging, compared = staging_of(task, task_settings), task_settings.get("aircraft")
    if isinstance(compared, list):
        raise InputError("The doctor compares one aircraft with the game. Name it with --aircraft.")
    if (flight_check or compared) and report is None:
        report = Path(time.strftime("kspfly-doctor-%Y%m%d-%H%M%S.json"))
    picture = report.with_name(f"{report.stem}-errors.png") if report and compared else None
    for path in filter(None, (report, picture)):
        if path.exists() or not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: give --report a new file in an existing folder."
            )
    with reach_game(krpc, address, credentials, bridge_settings) as game:
        print(f"The check loads saves, and puts your flight back. {LOAD_WARNING}")
        print("Checking. Leave the game alone for a minute or two.", flush=True)
        diagnosis = game.diagnose(staging, flight_check, compared)
    for finding in diagnosis.findings:
        print(f"{finding.verdict:8} {finding.check:12} {finding.detail}")
    if report is not None:
        with whole_file(report) as file:
            file.write(_as_json(diagnosis))
        print(
            f"Wrote {report}. It holds these lines and the measurements; send it with any question."
        )
    if picture and MEASUREMENT in diagnosis.measurements:
        with whole_file(picture) as file:
            file.write(plot_errors(diagnosis.measurements[MEASUREMENT]))
        print(f"Wrote {picture}, which shows how the file differs from the game.")
    if not diagnosis.healthy:
        raise typer.Exit(1)


def _as_json(diagnosis: "Diagnosis") -> bytes:
    from dataclasses import asdict
    from importlib.metadata import version

    about = {"format": REPORT_FORMAT, "kspfly": version("kspfly"), "system": platform.system()}
    return json.dumps(about | asdict(diagnosis), indent=1).encode()
