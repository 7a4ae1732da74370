"""`kspfly doctor`."""

import json
import platform
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kspfly.cli.game import (
    BridgeOption,
    GameTaskArgument,
    KrpcOption,
    reach_game,
    split_settings,
)
from kspfly.cli.options import ConfigOption, CredentialsOption, SetOption

if TYPE_CHECKING:
    from kspfly.ksp.findings import Diagnosis

REPORT_FORMAT = 1


def doctor(
    task: GameTaskArgument = "cruise",
    krpc: KrpcOption = None,
    address: BridgeOption = None,
    credentials: CredentialsOption = None,
    flight_check: Annotated[
        bool,
        typer.Option(
            "--flight-check", help="Also pulse each stick, compare with the simulator, and report."
        ),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write everything as JSON. A flight check always writes one."
        ),
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Check the game's set-up. It flies for a moment, loads the start save, and comes back."""
    from kspfly.errors import InputError
    from kspfly.tasks.airborne import staging_of

    bridge_settings, task_settings = split_settings(task, config, assignments)
    staging = staging_of(task, task_settings)
    if flight_check and report is None:
        report = Path(time.strftime("kspfly-doctor-%Y%m%d-%H%M%S.json"))
    if report is not None and (report.exists() or not report.parent.is_dir()):
        raise InputError(f"Cannot write {report}: give --report a new file in an existing folder.")
    with reach_game(krpc, address, credentials, bridge_settings) as game:
        print("Checking. Leave the game alone for a minute or two.", flush=True)
        diagnosis = game.diagnose(staging, flight_check)
    for finding in diagnosis.findings:
        print(f"{finding.verdict:8} {finding.check:12} {finding.detail}")
    if report is not None:
        _write_report(report, diagnosis)
        print(
            f"Wrote {report}. It holds these lines and the measurements; send it with any question."
        )
    if not diagnosis.healthy:
        raise typer.Exit(1)


def _write_report(path: Path, diagnosis: "Diagnosis") -> None:
    from dataclasses import asdict
    from importlib.metadata import version

    from kspfly.errors import InputError

    about = {"format": REPORT_FORMAT, "kspfly": version("kspfly"), "system": platform.system()}
    try:
        path.write_text(json.dumps(about | asdict(diagnosis), indent=1), "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another --report.") from None
