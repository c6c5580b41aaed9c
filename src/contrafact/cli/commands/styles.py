"""`contrafact styles`."""

import sys
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.terminal import print_json, print_table, say
from contrafact.support.wording import counted


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(styles)


def styles(
    style: Annotated[
        str | None, typer.Argument(metavar="[STYLE]", help="The style whose pieces to list.")
    ] = None,
    metre: options.MetreOption = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """List the built-in styles, or the pieces of one style."""
    from contrafact.api.describing import built_in_styles, describe_style
    from contrafact.api.loading import learn
    from contrafact.support.parallel import workers

    if style is None:
        listed = built_in_styles()
        if as_json:
            return print_json({"styles": listed})
        rows = [(s["name"], "yes" if s["offline"] else "no", s["description"]) for s in listed]
        print_table(("Name", "Offline", "What it is"), rows)
        return print_table(
            ("Name", "Credit"), ((s["name"], s["credit"]) for s in listed), "Sources"
        )
    with workers(jobs, cluster):
        about = describe_style(learn(style, metre=metre))
    if as_json:
        return print_json(about)
    columns = ("name", "work", "bars", "metre", "key", "parts", "notes", "title")
    pieces = ([piece[column] or "" for column in columns] for piece in about["pieces"])
    print_table([column.capitalize() for column in columns], pieces)
    size = f"{counted(len(about['pieces']), 'piece')} in {counted(about['works'], 'work')}"
    method = f"composed by `{about['method']}` by default"
    say(f"\n{about['name']}: {size}, {method}. {about['credit']}".rstrip(), sys.stdout)
