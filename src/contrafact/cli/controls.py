"""The options that steer a method: for `compose`, `fill` and `evaluate`."""

from typing import Annotated

import typer

MethodOption = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="layers, voices, racchman, racchmaninof or padilla. [default: layers or voices, "
        "whichever suits the style]",
    ),
]
Count = Annotated[
    int, typer.Option("--count", metavar="N", help="Write this many, as NAME-001.EXT and so on.")
]
Tempo = Annotated[float | None, typer.Option("--tempo", metavar="BPM", help="Crotchets a minute.")]
Voices = Annotated[
    int | None, typer.Option("--voices", metavar="N", help="How many voices, from 2 to 8.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="harmony|rhythm", help="Take this from the template."),
]
Adventure = Annotated[
    float,
    typer.Option("--adventure", metavar="0..1", help="From 0, the most typical choices, to 1."),
]
Guarded = Annotated[
    bool, typer.Option("--guard/--no-guard", help="Redo what comes too close to a known piece.")
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Print the plan, the form and the sources.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Stop rather than loosen a constraint.")]
