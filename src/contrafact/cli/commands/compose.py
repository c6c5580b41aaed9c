"""`contrafact compose`."""

from typing import Annotated

import typer

from contrafact.cli import controls, options
from contrafact.cli.pieces import Order
from contrafact.support.errors import RequestError


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(compose)


def compose(
    style: options.StyleArgument,
    template: Annotated[
        str | None,
        typer.Option(
            metavar="SCORE", help="The piece whose form to take. [default: the seed picks]"
        ),
    ] = None,
    bars: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="These printed bars of the template, or its first N."),
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(
            metavar="LETTERS", help='A form in letters and bars, such as "A8 A8\' B8 A8".'
        ),
    ] = None,
    method: controls.MethodOption = None,
    seed: options.Seed = None,
    count: controls.Count = 1,
    outputs: options.Outputs = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="Such as 'F# minor' or 'D dorian'.")
    ] = None,
    tempo: controls.Tempo = None,
    metre: options.MetreOption = None,
    voices: controls.Voices = None,
    keep: controls.Keep = None,
    loop: Annotated[bool, typer.Option("--loop", help="Lead the end back to the start.")] = False,
    adventure: controls.Adventure = 0.5,
    guard: controls.Guarded = True,
    strict: controls.Strict = False,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="A named set of the method's parameters.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="One of the method's parameters."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,NAME", help="Learn only from these pieces, or those a text file lists."
        ),
    ] = None,
    explain: controls.Explain = False,
    as_json: options.Json = False,
    paper: options.Paper = None,
    instrument: options.Instrument = None,
    soundfont: options.SoundFont = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Compose a new piece in a style, with the form of a template."""
    from contrafact.api.composing import composing_job
    from contrafact.api.loading import learn, piece_names
    from contrafact.methods.registry import find_method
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
    if method is not None:
        find_method(method)
    parameters = _parameters(preset, settings or [])
    with workers(jobs, cluster):
        learned = learn(style, metre=metre)
        if only:
            learned = learned.only(piece_names(only))
        job = composing_job(
            learned,
            template,
            bars=bars,
            method=method,
            form=form,
            key=key,
            tempo=tempo,
            metre=metre,
            voices=voices,
            keep=keep or (),
            loop=loop,
            adventure=adventure,
            guard=guard,
            strict=strict,
            parameters=parameters,
        )
        order.write(job, job.request)


def _parameters(preset: str | None, settings: list[str]) -> dict[str, object]:
    parameters: dict[str, object] = {} if preset is None else {"preset": preset}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise RequestError(f"--set takes NAME=VALUE, not {setting!r}.")
        parameters[name.strip()] = value
    return parameters
