"""`contrafact patterns`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.batches import print_batch
from contrafact.cli.terminal import print_json, print_table, say
from contrafact.support.wording import counted
lazy from contrafact.api.discovering import FoundPatterns
lazy from contrafact.score import Score

_USUAL_ROWS = 20
_SUMMARY_HEADER = ("Piece", "Patterns", "Bars of the best")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(patterns)


def patterns(
    score: options.ScoresArgument,
    algorithm: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="themes, sia, siatec, siact, cosiatec, inherited or sequential."
        ),
    ] = "themes",
    bars: options.BarRange = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Keep only the best N.")] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="MIREX text (.txt), .json, or a coloured score (.png, .svg, .pdf, .musicxml).",
        ),
    ] = None,
    rolls: Annotated[
        list[Path] | None,
        typer.Option("--roll", metavar="FILE", help="A piano roll (.png, .svg or .pdf)."),
    ] = None,
    as_json: options.Json = False,
    pitch: Annotated[
        str | None,
        typer.Option(
            metavar="KIND",
            help="For the SIA family: diatonic, chromatic or spelled. [default: diatonic]",
        ),
    ] = None,
    compactness: Annotated[
        str | None,
        typer.Option(metavar="2/3", help="For siact and inherited: the least compactness."),
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="For siact and inherited: the fewest notes.")
    ] = None,
    gap: Annotated[
        int | None,
        typer.Option(metavar="N", help="For sequential: notes that may be skipped. [default: 0]"),
    ] = None,
    background: Annotated[
        str | None, typer.Option(metavar="STYLE", help="For sequential: music to rank against.")
    ] = None,
    metre: options.MetreOption = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Find the themes and other patterns that repeat in a score."""
    from contrafact.api.discovering import PATTERN_SUFFIXES, Search
    from contrafact.api.loading import names_many, read_bars
    from contrafact.api.outputs import PICTURE_SUFFIXES, checked_paths, write_files
    from contrafact.support.files import check_distinct
    from contrafact.support.parallel import workers

    many = names_many(score)
    listings = checked_paths(outputs or [], PATTERN_SUFFIXES, force=force or many)
    pictures = checked_paths(rolls or [], PICTURE_SUFFIXES, force=force or many)
    paths = listings + pictures
    check_distinct(paths)

    def encoded(found: FoundPatterns) -> list[bytes]:
        return [found.encode(path.suffix, roll=path in pictures) for path in paths]

    with workers(jobs, cluster):
        search = Search.of(
            algorithm,
            top,
            pitch=pitch,
            compactness=compactness,
            size=size,
            gap=gap,
            background=background,
        )
        if many:
            from contrafact.api.batches import PieceJob, run_over_pieces

            def work(piece: Score) -> tuple[list[bytes], object]:
                each = search(piece)
                return encoded(each), each.to_dict() if as_json else _summary(each)

            job = PieceJob("Searching pieces", work, paths, (search, len(listings), as_json))
            done = run_over_pieces(job, score, bars, metre, force=force)
            return print_batch(done, _SUMMARY_HEADER, as_json=as_json)
        found = search(read_bars(score, bars, metre))
    write_files(paths, encoded(found), force=force)
    if as_json:
        print_json(found.to_dict())
    else:
        _print_tables(found, top or _USUAL_ROWS)


def _print_tables(found: FoundPatterns, rows: int) -> None:
    from contrafact.patterns.listing import TABLE_HEADER, table_rows

    shown = found[:rows]
    title = f"{found.score.label}: {counted(found.total, 'pattern')} by {found.algorithm}"
    say(title + f", of which the best {len(shown)}" * (len(shown) < found.total), sys.stdout)
    if shown:
        print_table(TABLE_HEADER, table_rows(found.score, shown))
    if found.cover:
        print_table(TABLE_HEADER, table_rows(found.score, found.cover), "The cover")


def _summary(found: FoundPatterns) -> list[object]:
    from contrafact.patterns.listing import table_rows

    best = [row[-1] for row in table_rows(found.score, found[:1])]
    return [found.score.name, found.total, *(best or [""])]
