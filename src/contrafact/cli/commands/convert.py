"""`contrafact convert`."""

from pathlib import Path
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.support.errors import RequestError
from contrafact.support.progress import notify


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(convert)


def convert(
    score: options.ScoreArgument,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="OUT", help="Files to write; each suffix picks a format."),
    ] = None,
    more_paths: options.Outputs = None,
    bars: options.BarRange = None,
    metre: options.MetreOption = None,
    width: Annotated[
        int | None, typer.Option(metavar="N", help="The width of a picture, in pixels.")
    ] = None,
    paper: options.Paper = None,
    instrument: options.Instrument = None,
    soundfont: options.SoundFont = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="Cut or pad sound to this length.")
    ] = None,
    fade: Annotated[
        float | None, typer.Option(metavar="N", help="Fade sound out over these seconds.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write a score in other formats.

    They are MusicXML, MIDI, a note list, a picture, a PDF, sound and a web page.
    """
    from contrafact.api.loading import read_bars
    from contrafact.api.outputs import checked_paths, write_files
    from contrafact.api.writing import WRITABLE_SUFFIXES, Options, encode

    outputs = checked_paths([*(paths or ()), *(more_paths or ())], WRITABLE_SUFFIXES, force=force)
    if not outputs:
        raise RequestError("Name a file to write after the score, such as piece.musicxml.")
    piece = read_bars(score, bars, metre)
    if not len(piece.notes):
        notify(f"{piece.label} has no pitched notes.")
    chosen = Options(width=width, paper=paper, instrument=instrument, seconds=seconds, fade=fade)
    files = [encode(piece, path.suffix, soundfont=soundfont, **chosen) for path in outputs]
    write_files(outputs, files, force=force)
