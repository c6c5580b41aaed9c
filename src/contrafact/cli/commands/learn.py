"""`contrafact learn`."""

from pathlib import Path
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.terminal import say
from contrafact.support.wording import counted


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(learn)


def learn(
    style: options.StyleArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="NAME.style", help="The file to save.")
    ],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="NAME",
            help="Store this method's tables. Repeatable. [default: the one that suits the style]",
        ),
    ] = None,
    metre: options.MetreOption = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Learn a style from a folder of scores, and save it as one file."""
    from contrafact.api.loading import save_style
    from contrafact.support.parallel import workers

    with workers(jobs, cluster):
        learned = save_style(style, output, methods=methods or (), metre=metre, force=force)
    skipped = f", and {len(learned.skipped)} skipped" if learned.skipped else ""
    say(f"Saved {output}: {counted(len(learned), 'piece')}{skipped}.")
