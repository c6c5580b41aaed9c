"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StyleArgument = Annotated[
    str,
    typer.Argument(metavar="STYLE", help="A built-in style, a folder of scores or a saved style."),
]
ScoreArgument = Annotated[str, typer.Argument(metavar="SCORE", help="A file, or STYLE/NAME.")]
ScoresArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCORE", help="A file or STYLE/NAME; or a folder or style, for all its pieces."
    ),
]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A file to write; its suffix picks the format. Repeatable.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
BarRange = Annotated[
    str | None,
    typer.Option(
        "--bars",
        metavar="A-B",
        help="Use only these printed bars; A-B@2 after their numbers restart.",
    ),
]
MetreOption = Annotated[
    str | None, typer.Option("--metre", metavar="3/4", help="The metre, where a file has none.")
]
Seed = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The same seed gives the same result.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", help="Worker processes. [default: all cores, for long work]"
    ),
]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")
]
SoundFont = Annotated[
    Path | None,
    typer.Option("--soundfont", metavar="FILE", help="A SoundFont (.sf2) for audio files."),
]
Paper = Annotated[
    str | None,
    typer.Option("--paper", metavar="SIZE", help="The paper of a PDF: a4 or letter. [default: a4]"),
]
Instrument = Annotated[
    str | None,
    typer.Option(
        "--instrument",
        metavar="NAME",
        help="Play every part on this: a name or a General MIDI number.",
    ),
]
