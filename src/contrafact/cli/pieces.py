"""Writing the pieces that `compose` and `fill` make, and saying what they are."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from contrafact import __version__
from contrafact.cli.terminal import print_json, print_table, say
from contrafact.support.errors import RequestError, SearchError
from contrafact.support.progress import notify
from contrafact.support.wording import counted
lazy from contrafact.methods.composition import Composition
lazy from contrafact.support.batch import Made

_FAILURES_NAMED = 10


@dataclass(frozen=True, kw_only=True)
class Order:
    """How many pieces are wanted, in which files, and what is to be printed of them."""

    outputs: Sequence[Path]
    seed: int | None
    count: int
    force: bool
    explain: bool
    as_json: bool
    soundfont: Path | None
    paper: str | None
    instrument: str | None

    def check(self, style: str) -> None:
        """Refuse, before any work, what cannot be written."""
        from contrafact.api.composing import seeds_from
        from contrafact.api.outputs import checked_paths
        from contrafact.api.writing import WRITABLE_SUFFIXES

        seeds_from(self.seed or 0, self.count)
        if not (self.outputs or self.explain or self.as_json):
            raise RequestError("Name a file to write with -o, such as -o piece.musicxml.")
        if self.explain and self.count != 1 and not self.as_json:
            raise RequestError("--explain is for one piece. Leave out --count, or use --json.")
        paths = checked_paths(self.outputs, WRITABLE_SUFFIXES, force=self.force or self.count != 1)
        _mention_feedback(style, paths)

    def write(
        self,
        job: Callable[[int], Composition],
        request: Sequence[object],
        prepare: Callable[[range], object] | None = None,
    ) -> None:
        """Write a piece for each seed. The same `request` resumes if it is interrupted.

        A seed of a batch that gives no piece does not stop the others. It is an error at the end.
        `prepare` is told the seeds before any is used.
        """
        from contrafact.api.composing import seeds_from
        from contrafact.support.batch import Journal, write_batch
        from contrafact.support.files import output_path

        outputs = list(map(output_path, self.outputs))
        places = [os.path.realpath(path) for path in outputs]
        manner = self.as_json, self.soundfont, self.paper, self.instrument
        journal = Journal(__version__, *request, self.seed, self.count, places, *manner)
        drawn = journal.get("seed") if self.seed is None else None
        seeds = seeds_from(int(drawn) if drawn else self.seed, self.count)
        if self.seed is None:
            say(f"Seed: {seeds[0]}")
            if self.count > 1:
                journal.put("seed", str(seeds[0]).encode())
        if prepare is not None:
            prepare(seeds)
        targets = [(seed, _numbered(outputs, at, self.count)) for at, seed in enumerate(seeds, 1)]
        make = partial(self._make, job)
        written = write_batch(make, targets, "Composing", journal, force=self.force)
        if self.count > 1:
            _report_surplus_files(outputs, self.count)
        reports = [
            report if "error" in report else {"files": list(map(str, paths)), **report}
            for report, (_, paths) in zip(map(json.loads, written), targets, strict=True)
        ]
        _conclude(reports, as_json=self.as_json)

    def _make(self, job: Callable[[int], Composition], seed: int) -> Made:
        """A seed's files, and a report in JSON. It prints nothing: it may run on a worker."""
        from contrafact.api.writing import Options, encode

        prefix = f"Seed {seed}: " * (self.count > 1)
        try:
            piece = job(seed)
        except SearchError as error:
            if self.count == 1:
                raise
            notify(f"{prefix}{error}")
            return Made([], json.dumps({"seed": seed, "error": str(error)}).encode())
        for notice in piece.notices:
            notify(prefix + notice)
        chosen = Options(paper=self.paper, instrument=self.instrument)
        files = [
            encode(piece, path.suffix, soundfont=self.soundfont, **chosen) for path in self.outputs
        ]
        return Made(files, json.dumps(self._report(piece), default=int).encode())

    def _report(self, piece: Composition) -> dict[str, Any]:
        from contrafact.api.describing import describe_composition, summarise
        from contrafact.methods.explanation import explain

        if self.as_json:
            return describe_composition(piece)
        if self.count > 1:
            return {"seed": piece.seed}
        return summarise(piece) | ({"tables": explain(piece)} if self.explain else {})


def _mention_feedback(style: str, outputs: list[Path]) -> None:
    from contrafact.corpus.built_in import BUILT_IN
    from contrafact.formats.reading import READABLE_SUFFIXES

    folder = os.path.realpath(style)
    for path in outputs:
        inside = style not in BUILT_IN and Path(os.path.realpath(path)).is_relative_to(folder)
        if inside and path.suffix.lower() in READABLE_SUFFIXES:
            notify(f"{path} goes into the style's folder, so later runs will learn from it too.")


def _numbered(outputs: Sequence[Path], number: int, count: int) -> list[Path]:
    """The paths of one piece of a batch: `NAME-001.EXT`, unless it is the only one."""
    if count == 1:
        return list(outputs)
    digits = max(3, len(str(count)))
    return [path.with_stem(f"{path.stem}-{number:0{digits}}") for path in outputs]


def _report_surplus_files(outputs: Sequence[Path], count: int) -> None:
    """Warn if an earlier, longer batch has files numbered above `count`."""
    for path in _numbered(outputs, count + 1, count):
        if os.path.exists(path):
            notify(f"{path} and any higher numbers are not from this batch, and were kept.")


def _conclude(reports: list[dict[str, Any]], *, as_json: bool) -> None:
    pieces = [report for report in reports if "error" not in report]
    failures = [report for report in reports if "error" in report]
    if as_json:
        print_json({"pieces": pieces, "failures": failures})
    elif pieces:
        _print_outcome(pieces, batch=len(reports) > 1)
    if failures:
        named = ", ".join(str(failure["seed"]) for failure in failures[:_FAILURES_NAMED])
        raise SearchError(
            f"{len(failures)} of the {len(reports)} seeds gave no piece: {named}"
            f"{' and more' * (len(failures) > _FAILURES_NAMED)}. {failures[0]['error']}"
        )


def _print_outcome(pieces: list[dict[str, Any]], *, batch: bool) -> None:
    first, last = pieces[0], pieces[-1]
    if batch:
        say(
            f"Wrote {counted(len(pieces), 'piece')}, "
            f"from {first['files'][0]} to {last['files'][-1]}, "
            f"with the seeds {first['seed']} to {last['seed']}."
        )
        return
    template = f" on {first['template']}" if first["template"] else ""
    length = counted(first["bars"], "bar")
    about = f"{length} in {first['key']}, by {first['method']}{template}"
    if "tables" in first:
        say(f"{about}, with seed {first['seed']}.", sys.stdout)
        for title, header, rows in first["tables"]:
            print_table(header, rows, title)
    if first["files"]:
        say(f"Wrote {', '.join(first['files'])}: {about}.")
