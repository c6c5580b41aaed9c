"""`contrafact check`."""

from typing import Annotated

import typer

from contrafact.cli import options
from contrafact.cli.batches import print_batch
from contrafact.cli.terminal import print_json, print_table
from contrafact.support.progress import notify
from contrafact.support.wording import named_bars
lazy from contrafact.evaluation.checks import Check, CounterpointReport
lazy from contrafact.evaluation.quoting import CopyingReport, Likeness
lazy from contrafact.score import Score

_SUMMARY_HEADER = ("Piece", "Bars", "Faults", "Bits a slice", "Copied passages", "From")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(check)


def check(
    score: options.ScoresArgument,
    against: Annotated[
        str | None,
        typer.Option(metavar="STYLE", help="The style to measure copying, rules and surprise by."),
    ] = None,
    template: Annotated[
        str | None, typer.Option(metavar="SCORE", help="Look for copying from this score too.")
    ] = None,
    other_works: Annotated[
        bool, typer.Option("--other-works", help="Leave the score's own work out of the style.")
    ] = False,
    bars: options.BarRange = None,
    metre: options.MetreOption = None,
    outputs: options.Outputs = None,
    force: options.Force = False,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Check a score for copying, faults of counterpoint and surprise."""
    from contrafact.api.checking import FINDINGS_SUFFIXES, Checker, encode_marked
    from contrafact.api.loading import learn, names_many, read_bars
    from contrafact.api.outputs import checked_paths, write_files
    from contrafact.corpus.built_in import BUILT_IN
    from contrafact.support.parallel import workers

    many = names_many(score)
    paths = checked_paths(outputs or [], FINDINGS_SUFFIXES, force=force or many)
    piece = None if many else read_bars(score, bars, metre)

    def marked(result: Check) -> list[bytes]:
        return [encode_marked(result, path.suffix) for path in paths]

    with workers(jobs, cluster):
        checker = Checker.of(against, template, metre=metre, other_works=other_works)
        if piece is None:
            from contrafact.api.batches import PieceJob, run_over_pieces

            collection = learn(score, metre=metre)
            checker = checker.exclude_own_files(collection)
            if other_works and checker.own_indices and against not in BUILT_IN:
                # Copied submissions are grouped as one work, so the flag would hide them.
                notify("--other-works is ignored: each file is compared with all the others.")
                checker = checker._replace(other_works=False)

            def work(each: Score) -> tuple[list[bytes], object]:
                found = checker(each)
                return marked(found), found.to_dict() if as_json else _summary(found)

            job = PieceJob("Checking pieces", work, paths, (checker.request, as_json))
            done = run_over_pieces(job, collection, bars, metre, force=force)
            return print_batch(done, _SUMMARY_HEADER, as_json=as_json)
        result = checker.exclude_own_file(score, piece.name)(piece)
    write_files(paths, marked(result), force=force)
    if as_json:
        print_json(result.to_dict())
    else:
        _print_report(result)


def _summary(result: Check) -> list[object]:
    """A row for one piece of many, with a dash for what was not checked."""
    copied = result.copying.copied if result.copying else ()
    identical = result.copying.identical if result.copying else ()
    sources = dict.fromkeys(passage.piece for passage in copied)
    return [
        result.score.label,
        result.score.bar_count,
        len(result.faults) if result.counterpoint else "-",
        f"{result.information.bits:.1f}" if result.information else "-",
        len(copied) if result.copying else "-",
        ", ".join(name + " (identical)" * (name in identical) for name in sources),
    ]


def _print_report(result: Check) -> None:
    print_table(("Check", "Finding"), _findings(result), result.score.label)
    if result.copying:
        _print_copying(result.copying)
    if result.counterpoint:
        _print_counterpoint(result.counterpoint)
    _print_bars(result)


def _findings(result: Check) -> list[tuple[str, str]]:
    from contrafact.score.tables import bar_span

    rows = []
    if copying := result.copying:
        count = len(copying.copied)
        verdict = f"copied passages: {count}" if count else "none beyond the composer's own"
        rows.append(("Copying", f"{verdict}, against {result.style}"))
        if copying.identical:
            rows.append(("Identical to", ", ".join(copying.identical)))
        if copying.same_work:
            rows.append(("Same work as", ", ".join(copying.same_work)))
        if run := copying.longest_quotation:
            where = f"{run.layer}, {named_bars(bar_span(run.first_bar, run.last_bar))}"
            source = f"{run.piece} from bar {run.bar}; the bound is {copying.quotation_bound}"
            rows.append(("Longest quotation", f"{run.shared} notes ({where}) of {source}"))
    if information := result.information:
        own = (
            f"; the style's own works have {information.style_bits:.1f}"
            if information.style_bits
            else ""
        )
        rows.append(("Information", f"{information.bits:.1f} bits a slice{own}"))
    else:
        rows.append(("Copying, information", "not checked: name a style with --against"))
    if result.counterpoint:
        rules = result.counterpoint.rules_of or "strict sixteenth-century writing"
        rows.append(("Counterpoint", f"faults: {len(result.faults)}, by the rules of {rules}"))
    else:
        rows.append(("Counterpoint", "not checked: the score is not in independent voices"))
    return rows


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _print_copying(report: CopyingReport) -> None:
    from contrafact.score.tables import bar_span

    if report.copied:
        rows = [
            (bar_span(c.first_bar, c.last_bar), c.layer, len(c.notes), c.piece, c.bar, c.semitones)
            for c in report.copied
        ]
        header = ("Bars", "Layer", "Notes", "Source", "From bar", "Semitones up")
        print_table(header, rows, "Copied")
    layers = [
        (x.name, *map(_figure, (x.mean, x.worst, x.bound, x.own_mean, x.own_95th)))
        for x in report.layers
    ]
    heads = ("Layer", "Mean", "Worst", "Bound", "Composer's mean", "Composer's 95th")
    print_table(heads, layers, "Overlap: the share of a window's notes found in one other piece")


def _print_counterpoint(report: CounterpointReport) -> None:
    if report.faults:
        faults = [
            (f.bar, f"{float(f.beat):.3g}", " and ".join(f.parts), f.kind, " ".join(f.pitches))
            for f in report.faults
        ]
        print_table(("Bar", "Beat", "Parts", "Fault", "Notes"), faults, "Faults")
    rates = [
        (rate.kind, _figure(rate.rate), _figure(rate.style_rate), "yes" if rate.is_fault else "no")
        for rate in report.rates
    ]
    print_table(("Kind", "Here", "Style", "A fault"), rates, "Rates per 100 slices")


def _closest(window: Likeness | None) -> str:
    if window is None or window.piece is None:
        return ""
    return f"{window.overlap:.2f}{'*' if window.plain else ''} {window.piece}:{window.bar}"


def _print_bars(result: Check) -> None:
    if not (result.copying and result.information):
        return
    layers = result.copying.layers
    windows = [{window.first_bar: window for window in layer.windows} for layer in layers]
    rows = [
        (
            bar.bar,
            f"{bar.bits:.1f}{'!' if bar.unusual else ''}",
            *(_closest(starting.get(bar.bar)) for starting in windows),
        )
        for bar in result.information.bars
    ]
    title = (
        "By bar: bits a slice (! unusual), and the overlap of the window that starts there "
        "with its closest piece:bar (* a plain figure, or too few notes to count)"
    )
    print_table(("Bar", "Bits", *(layer.name for layer in layers)), rows, title)
