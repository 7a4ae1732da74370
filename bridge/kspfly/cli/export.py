"""`kspfly export`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from kspfly.cli.options import require_extra
from kspfly.system.notes import note


def export(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A flight log, finished or not.")],
    to: Annotated[
        Literal["csv", "acmi", "minari", "parquet"],
        typer.Option(help="acmi is for Tacview; parquet finishes the log of a killed session."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default the log's name, in this folder.")
    ] = None,
    by: Annotated[Literal["step", "episode"], typer.Option(help="What a row of CSV is.")] = "step",
    episode: Annotated[int | None, typer.Option(metavar="N", help="Only this episode.")] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="Minari: only the flights of this pilot.")
    ] = None,
    true_scale: Annotated[
        bool,
        typer.Option(
            "--true-scale", help="ACMI: lay the track on Earth at its real size, not by degrees."
        ),
    ] = False,
) -> None:
    """Convert a flight log for other tools."""
    from kspfly.errors import InputError
    from kspfly.telemetry import acmi, csv_export
    from kspfly.telemetry.log import FlightLog, logs_at

    misplaced = {
        "--by episode": by == "episode" and to != "csv",
        "--true-scale": true_scale and to != "acmi",
        "--policy": policy is not None and to != "minari",
        "--episode": episode is not None and to == "parquet",
    }
    for option in filter(misplaced.get, misplaced):
        raise InputError(f"{option} does not go with --to {to}. Leave it out.")
    found = logs_at(log)
    if to == "minari" and (len(found) == 1 or episode is None):
        export_dataset(found, out, episode, policy)
        return
    if len(found) > 1:
        raise InputError(f"{log} holds {len(found)} logs. Name one, such as {found[-1]}.")
    flights = FlightLog(found[0])
    if by == "step" or not flights.results or episode not in flights.results["episode"]:
        flights.check_episode(episode)
    out = out or Path(f"{flights.path.stem}.{to}")
    if to == "parquet":
        flights.write_parquet(out)
    elif to == "acmi":
        acmi.write_acmi(flights, out, episode, true_scale)
    elif by == "episode":
        csv_export.write_episodes(flights, out, episode)
    else:
        csv_export.write_steps(flights, out, episode)
    if by == "step" or not flights.results:  # every episode of an evaluation has its row
        for text in flights.omissions:
            note(text)
    print(f"wrote {out}")


def export_dataset(
    paths: Sequence[Path], out: Path | None, episode: int | None = None, pilot: str | None = None
) -> None:
    require_extra("minari", "minari")
    from kspfly.telemetry.log import FlightLog
    from kspfly.telemetry.minari_export import dataset_name, write_minari

    logs = [FlightLog(path) for path in paths]
    logs[0].check_episode(episode)
    out = out or Path(dataset_name(logs[0].metadata.task))
    exported = write_minari(logs, out, episode, pilot)
    for text in exported.notes:
        note(text)
    print(f"wrote {out}: {exported.episodes:,} episode(s), {exported.steps:,} steps")
