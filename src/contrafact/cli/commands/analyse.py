"""`contrafact analyse`: a score's keys, chords, phrases and form."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from contrafact.cli import options
from contrafact.cli.batches import print_batch
from contrafact.cli.terminal import print_json, print_table
from contrafact.support.errors import RequestError
from contrafact.support.progress import notify
lazy from contrafact.score import Score

_SUMMARY_HEADER = ("Piece", "Key", "Metre", "Bars", "Phrases", "Form")

Pictures = Annotated[
    list[str] | None,
    typer.Option(
        "--picture",
        metavar="NAME",
        help="What -o draws: keyscape, roll, range, likelihood or weights. Repeatable. "
        "[default: all]",
    ),
]
Annotate = Annotated[
    list[Path] | None,
    typer.Option("--annotate", metavar="OUT", help="Write the score with its numerals under it."),
]
Against = Annotated[
    str | None,
    typer.Option("--against", metavar="STYLE", help="The reference set for the attributes."),
]


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(analyse)


def analyse(
    score: options.ScoresArgument,
    outputs: options.Outputs = None,
    pictures: Pictures = None,
    annotate: Annotate = None,
    against: Against = None,
    bars: options.BarRange = None,
    metre: options.MetreOption = None,
    as_json: options.Json = False,
    force: options.Force = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Show a score's keys, chords, phrases and form. -o draws it as PNG, SVG or PDF."""
    from contrafact.api import analysing
    from contrafact.api.loading import learn, names_many, read_bars
    from contrafact.api.outputs import write_files
    from contrafact.api.writing import encode
    from contrafact.support.parallel import workers

    many, chosen = names_many(score), pictures or analysing.PICTURES
    if pictures and not outputs:
        raise RequestError("--picture needs a file to draw in. Add -o NAME.png.")
    analysing.check_pictures(chosen)
    drawn, staves = _checked(outputs or [], annotate or [], force=force or many)

    with workers(jobs, cluster):
        reference = None if against is None else learn(against, metre=metre)

        def work(piece: Score) -> tuple[list[bytes], Any]:
            analysis = analysing.analyse(piece, against=reference)
            files = [analysis.picture(path.suffix, chosen) for path in drawn]
            files += [encode(analysis.annotated(), path.suffix) for path in staves]
            report = analysis.to_dict()
            return files, _summary(report) if many and not as_json else report

        if many:
            from contrafact.api.batches import PieceJob, run_over_pieces

            request = reference and reference.digest, chosen, len(drawn), as_json
            job = PieceJob("Analysing pieces", work, drawn + staves, request)
            done = run_over_pieces(job, score, bars, metre, force=force)
            return print_batch(done, _SUMMARY_HEADER, as_json=as_json)
        files, report = work(read_bars(score, bars, metre))
    write_files(drawn + staves, files, force=force)
    (print_json if as_json else _print_report)(report)


def _checked(
    drawn: list[Path], staves: list[Path], *, force: bool
) -> tuple[list[Path], list[Path]]:
    from contrafact.api.outputs import MARKED_SUFFIXES, PICTURE_SUFFIXES, checked_paths
    from contrafact.api.writing import WRITABLE_SUFFIXES
    from contrafact.support.files import check_distinct

    check_distinct(drawn + staves)
    for path in drawn:
        if path.suffix.lower() in set(MARKED_SUFFIXES).difference(PICTURE_SUFFIXES):
            raise RequestError(f"-o draws pictures. For the score, use --annotate {path}.")
    for path in staves:
        if path.suffix.lower() in set(WRITABLE_SUFFIXES).difference(MARKED_SUFFIXES, [".html"]):
            notify(f"{path} cannot hold numerals, so it gets only the notes.")
    return (
        checked_paths(drawn, PICTURE_SUFFIXES, force=force),
        checked_paths(staves, WRITABLE_SUFFIXES, force=force),
    )


def _summary(report: dict[str, Any]) -> list[object]:
    letters = (each["letter"] + "'" * each["varied"] for each in report["form"]["sections"])
    facts = (report[name] for name in ("score", "key", "metre", "bars"))
    return [*facts, len(report["phrases"]), " ".join(letters)]


def _print_report(report: dict[str, Any]) -> None:
    from contrafact.analysis.attributes import COLLINS

    print_table(
        ("Score", "Key", "Metre", "Bars"),
        [(report["score"], report["key"], report["metre"], report["bars"])],
    )
    print_table(("Bar", "Key", "Numerals", "Roots"), _bar_rows(report["harmony"]), "Harmony")
    print_table(
        ("Bars", "Cadence", "Key", "Last chord"),
        [
            (_span(each), each["cadence"], each["key"], each["numeral"])
            for each in report["phrases"]
        ],
        "Phrases",
    )
    sections, repeats = report["form"]["sections"], report["form"]["repeats"]
    print_table(
        ("Bars", "Section"),
        [(_span(each), each["letter"] + " (varied)" * each["varied"]) for each in sections],
        "Form",
    )
    if repeats:
        print_table(("Bars", "Repeat", "How"), _repeat_rows(repeats), "Repeats")
    print_table(
        ("Attribute", "Value", "Definition"),
        [
            (name, f"{round(value, 3):g}", "Collins" if name in COLLINS else "ours")
            for name, value in report["attributes"].items()
        ],
        "Attributes",
    )


def _span(entry: dict[str, Any]) -> str:
    from contrafact.score.tables import bar_span

    return bar_span(entry["first_bar"], entry["last_bar"])


def _bar_rows(harmony: list[dict[str, Any]]) -> Iterator[tuple[object, ...]]:
    """A row for each bar in which a chord begins, naming the key where it changes."""
    shown = None
    for (bar, key), group in groupby(harmony, lambda chord: (chord["bar"], chord["key"])):
        chords = list(group)
        held = ["-"] * (chords[0]["beat"] > 1 and key == shown)
        numerals, roots = (
            "  ".join(held + [chord[field] for chord in chords]) for field in ("numeral", "root")
        )
        yield bar, key if key != shown else "", numerals, roots
        shown = key


def _repeat_rows(repeats: list[dict[str, Any]]) -> Iterator[tuple[str, str, str]]:
    """A row for each run of bars that repeats another run in one way."""
    from contrafact.score.tables import bar_span

    def run(entry: tuple[int, dict[str, Any]]) -> tuple[int, int, str]:
        index, repeat = entry
        return repeat["bar"] - index, repeat["source"] - index, _how(repeat)

    for (*_, how), group in groupby(enumerate(repeats), run):
        bars = [repeat for _, repeat in group]
        yield (
            bar_span(bars[0]["bar"], bars[-1]["bar"]),
            bar_span(bars[0]["source"], bars[-1]["source"]),
            how,
        )


def _how(repeat: dict[str, Any]) -> str:
    if repeat["kind"] != "transposed":
        return str(repeat["kind"])
    unit = "semitones" if repeat["likeness"] == 1 else "steps"
    return f"transposed by {repeat[unit]:+} {unit}"
