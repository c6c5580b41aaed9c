"""`contrafact evaluate`."""

from typing import Annotated

import typer

from contrafact.cli import controls, options
from contrafact.cli.terminal import print_json, print_table
lazy from contrafact.evaluation.report import Evaluation


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(evaluate)


def evaluate(
    style: options.StyleArgument,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", metavar="NAME", help="Repeatable. [default: the one that suits the style]"
        ),
    ] = None,
    bars: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Bars in a template. [default: 16; whole pieces for a style in voices]",
        ),
    ] = None,
    passages: Annotated[
        int | None, typer.Option(metavar="N", help="Templates to try. [default: 150]")
    ] = None,
    voices: Annotated[
        int | None,
        typer.Option(metavar="N", help="Templates in this many voices; for 2, outer voices serve."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Picks the templates, and seeds the pieces.")
    ] = 0,
    keep: controls.Keep = None,
    adventure: controls.Adventure = 0.5,
    guard: controls.Guarded = True,
    metre: options.MetreOption = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Measure methods for realism and copying, on held-out works."""
    from contrafact.api import evaluating
    from contrafact.evaluation.passages import DEFAULT_PASSAGES
    from contrafact.support.parallel import workers

    with workers(jobs, cluster):
        result = evaluating.evaluate(
            style,
            methods,
            bars=bars,
            passages=DEFAULT_PASSAGES if passages is None else passages,
            seed=seed,
            voices=voices,
            keep=keep or (),
            adventure=adventure,
            guard=guard,
            metre=metre,
        )
    if as_json:
        print_json(result.to_dict())
    else:
        _print(result)


def _print(result: Evaluation) -> None:
    kind = f"passages of {result.bars} bars" if result.bars else "whole pieces"
    title = (
        f"{result.style}: {kind} from {result.works} held-out works. An AUC of 0.5 cannot be told "
        "from real music. The composer's own figures are in brackets."
    )
    print_table(["Measure", *(report.method for report in result.methods)], result.rows(), title)
    for report in result.methods:
        if report.summary_judge:
            rows = [
                (name, f"{real:.3f}", f"{generated:.3f}", f"{auc:.2f}")
                for name, real, generated, auc in report.summary_judge.giveaways
            ]
            header = ("Feature", "Real", "Generated", "AUC alone")
            print_table(header, rows, f"What gives {report.method} away")
        if report.failures:
            failures = [[text] for text in report.failures]
            print_table(["Error"], failures, f"Why {report.method} gave no piece")
