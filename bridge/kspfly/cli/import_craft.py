"""`kspfly import`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer


def import_craft(
    craft: Annotated[
        str, typer.Argument(metavar="CRAFT", help="A .craft file, a craft's name, or a .sfs save.")
    ],
    game: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder that holds GameData. By default the one around CRAFT, or Steam's.",
        ),
    ] = None,
    vessel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which vessel of a save. By default the active one."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default the aircraft's name, in this folder."),
    ] = None,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="PART", help="A part to do without, by name or title; repeatable."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the files even if you have edited them.")
    ] = False,
) -> None:
    """Make an aircraft file, and a picture, from one of your craft."""
    from kspfly.cli.display import console, quoted, say
    from kspfly.craft import files, importer, summary
    from kspfly.craft.three_view import SOFTWARE, three_view
    from kspfly.errors import InputError
    from kspfly.sim.airframe import Airframe
    from kspfly.sim.envelope import envelope_of
    from kspfly.telemetry.files import whole_file

    imported = importer.import_craft(craft, game, vessel, leave_out or ())
    aircraft = imported.definition
    path, picture = files.destinations(aircraft.name, out, force, SOFTWARE)
    say(f"{aircraft.name}: {len(imported.shapes)} parts, from {imported.source}")
    if imported.game.resolve() not in imported.source.resolve().parents:
        say(f"The parts are those of {imported.game}")
    try:
        with console.status("Trimming it. The first time, compiling takes half a minute."):
            envelope, problem = envelope_of(Airframe.build(aircraft)), None
    except InputError as error:
        envelope, problem = None, error  # the picture and the notes help to find out why
    verb = "replaced" if path.exists() else "wrote"
    with whole_file(path) as file:
        file.write(files.as_yaml(imported).encode())
    with whole_file(picture) as file:
        file.write(three_view(imported, envelope.pitch_stability if envelope else None))

    say("")
    for label, text in summary.rows(imported, envelope):
        _say_indented(f"  {label:<14}", text)
    say("\nGuessed or left out:")
    for note in (*imported.notes, importer.ALWAYS_ASSUMED):
        _say_indented("  - ", note)
    say(f"\n{verb} {path} and {picture}")
    if problem:
        raise problem
    path = path if path.suffix else path.absolute()  # or it could be taken for a built-in's name
    setting = quoted(f"aircraft={path}")
    say(f"To fly it:   kspfly fly cruise --policy autopilot --set {setting}")
    say(f"To train it: kspfly train cruise --set {setting}")
    say(f"To check it against the running game: kspfly doctor --aircraft {quoted(path)}")


def _say_indented(head: str, text: str) -> None:
    from kspfly.cli.display import console, say

    width = min(max(console.width, 50), 100) if console.is_terminal else 10_000
    say(textwrap.fill(text, width, initial_indent=head, subsequent_indent=" " * len(head)))
