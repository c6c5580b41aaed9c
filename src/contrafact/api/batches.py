"""One job over each piece of a folder or a style: in parallel, and resuming if interrupted."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from contrafact import __version__
from contrafact.api.bar_ranges import parse_bar_range
from contrafact.api.loading import StyleLike, learn
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.score.numbering import BarSelection
from contrafact.support.batch import Journal, Made, resumable_map, write_batch
from contrafact.support.errors import RequestError
from contrafact.support.progress import notify


class PieceJob(NamedTuple):
    """`work` gives a piece's file for each of `outputs`, and a report that JSON can hold.

    `label` names the work while it runs, and `request` is all else that decides its results.
    """

    label: str
    work: Callable[[Score], tuple[Sequence[bytes], object]]
    outputs: Sequence[Path]
    request: object


class BatchResult(NamedTuple):
    """The files written and each piece's report, with an error for each input that has none.

    `unreadable` is keyed by file, and `skipped` by the name of a piece that the job rejected.
    """

    paths: list[Path]
    reports: list[Any]
    unreadable: Mapping[Path, str]
    skipped: dict[str, str]


def run_over_pieces(
    job: PieceJob, source: StyleLike, bars: str | None, metre: str | None, *, force: bool
) -> BatchResult:
    """Do the job on each piece, and write its outputs as `STEM-PIECE.SUFFIX`.

    A piece that lacks the bars, or that the job refuses, is named and passed over.
    """
    span = None if bars is None else parse_bar_range(bars)
    style = learn(source, metre=metre)
    pieces = style.pieces
    if span is not None:
        _require_bars(style, span)
    paths = [
        [path.with_stem(f"{path.stem}-{piece.name}") for path in job.outputs] for piece in pieces
    ]
    places = [path.absolute() for path in job.outputs]
    journal = Journal(job.label, __version__, style.digest, span, job.request, places)
    make = partial(_attempt, job, span)
    if job.outputs:
        targets = list(zip(pieces, paths, strict=True))
        records = write_batch(make, targets, job.label, journal, force=force)
    else:
        records = list(resumable_map(lambda piece: make(piece).report, pieces, job.label, journal))
    result = BatchResult([], [], style.unreadable, {})
    for piece, piece_paths, record in zip(pieces, paths, map(json.loads, records), strict=True):
        if "error" in record:
            result.skipped[piece.name] = record["error"]
        else:
            result.paths.extend(piece_paths)
            result.reports.append(record["report"])
    if not result.reports:
        raise RequestError(f"No piece of {style.name} is left. Change the request.")
    return result


def _require_bars(style: Style, span: BarSelection) -> None:
    """Reject a `span` that no piece has, before any earlier output is removed."""
    errors = []
    for piece in style.pieces:
        try:
            piece.bar_range(*span)
        except RequestError as error:
            errors.append(error)
        else:
            return
    raise RequestError(f"--bars is not valid for any piece of {style.name}. {errors[0]}")


def _attempt(job: PieceJob, span: BarSelection | None, piece: Score) -> Made:
    """Return the files of `piece`, and a JSON record with either its `report` or an `error`."""
    try:
        files, report = job.work(piece if span is None else piece.excerpt(*span))
    except RequestError as error:
        notify(f"Skipped: {error}")
        return Made((), json.dumps({"error": str(error)}).encode())
    return Made(files, json.dumps({"report": report}).encode())
