"""`contrafact fill`."""

from typing import Annotated

import typer

from contrafact.cli import controls, options
from contrafact.cli.pieces import Order


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(fill)


def fill(
    style: options.StyleArgument,
    score: options.ScoreArgument,
    redo_bars: Annotated[
        list[str] | None,
        typer.Option(
            metavar="5-8,12", help="Compose these bars again; 5@2 after their numbers restart."
        ),
    ] = None,
    redo_parts: Annotated[
        list[str] | None,
        typer.Option(metavar="2,3", help="Compose these parts again; 1.2 is a voice of a staff."),
    ] = None,
    redo_repeats: Annotated[
        bool, typer.Option("--redo-repeats", help="Redo the repeats of those bars with them.")
    ] = False,
    voices: controls.Voices = None,
    given: Annotated[
        str | None,
        typer.Option(
            metavar="PART",
            help="What your line is: melody, accompaniment, soprano, alto, tenor, bass, or its "
            "number from the top. [default: judged by its range]",
        ),
    ] = None,
    extend: Annotated[int, typer.Option(metavar="N", help="Go on for N bars, and close.")] = 0,
    imitate: Annotated[
        bool, typer.Option("--imitate", help="Take SCORE as a subject, and enter in turn with it.")
    ] = False,
    template: Annotated[
        str | None, typer.Option(metavar="SCORE", help="Imitate with this piece's entries.")
    ] = None,
    variations: Annotated[
        int, typer.Option(metavar="N", help="Take SCORE as a ground bass, and vary over it.")
    ] = 0,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="layers or voices. [default: whichever suits the style]"),
    ] = None,
    seed: options.Seed = None,
    count: controls.Count = 1,
    outputs: options.Outputs = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="harmony|rhythm", help="Keep this of the notes that are redone."),
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(
            "--key", metavar="KEY", help="The key of SCORE, where its file has none or a wrong one."
        ),
    ] = None,
    tempo: controls.Tempo = None,
    metre: options.MetreOption = None,
    adventure: controls.Adventure = 0.5,
    guard: controls.Guarded = True,
    strict: controls.Strict = False,
    explain: controls.Explain = False,
    as_json: options.Json = False,
    paper: options.Paper = None,
    instrument: options.Instrument = None,
    soundfont: options.SoundFont = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Keep your notes, and compose the rest.

    It redoes bars or parts, harmonises a line, or goes on from an opening. With no other option,
    it fills the bars and parts that SCORE leaves empty.
    """
    from contrafact.api.filling import filling_job
    from contrafact.support.parallel import workers

    order = Order(
        outputs=outputs or [],
        seed=seed,
        count=count,
        force=force,
        explain=explain,
        as_json=as_json,
        soundfont=soundfont,
        paper=paper,
        instrument=instrument,
    )
    order.check(style)
    with workers(jobs, cluster):
        job = filling_job(
            style,
            score,
            redo_bars=redo_bars,
            redo_parts=redo_parts,
            redo_repeats=redo_repeats,
            voices=voices,
            given=given,
            extend=extend,
            imitate=imitate,
            template=template,
            variations=variations,
            method=method,
            key=key,
            keep=keep or (),
            tempo=tempo,
            metre=metre,
            adventure=adventure,
            guard=guard,
            strict=strict,
        )
        order.write(job, job.request, job.keep_apart)
