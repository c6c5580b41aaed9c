"""Checking a score against a style, and marking the findings on its notes."""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contrafact.api.bar_ranges import BarRange
from contrafact.api.loading import ScoreLike, StyleLike, learn, read_bars, read_template
from contrafact.api.outputs import MARKED_SUFFIXES, checked_paths, write_files
from contrafact.api.writing import encode
from contrafact.evaluation.checks import Check, check_score
from contrafact.evaluation.quoting import have_identical_notes
from contrafact.methods.composition import Composition
from contrafact.methods.style import Style
from contrafact.render.marks import PALETTE, Mark
from contrafact.score import Metre, Score
from contrafact.score.packing import digest, pack
from contrafact.support.arrays import Bools
from contrafact.support.errors import RequestError
from contrafact.support.files import PathLike, resolve_parent

_COPIED, _FAULT, _UNUSUAL = PALETTE[:3]
_UNUSUAL_BARS_MARKED = 3
FINDINGS_SUFFIXES = (*MARKED_SUFFIXES, ".html")


def check(
    score: ScoreLike,
    against: StyleLike | None = None,
    *,
    template: ScoreLike | None = None,
    bars: BarRange | None = None,
    metre: Metre | str | None = None,
    other_works: bool = False,
    output: PathLike | None = None,
    force: bool = False,
) -> Check:
    """Check a score for copying, faults of counterpoint and surprise.

    A composition is checked against its own style and template unless others are given. With no
    style at all, only counterpoint is checked. A file in the directory `against` is not compared
    with itself. Any other piece of the style counts as a copy of itself, unless `other_works`
    leaves its work out. `output` is a file for the marked score.
    """
    paths = checked_paths([] if output is None else [output], FINDINGS_SUFFIXES, force=force)
    if isinstance(score, Composition):
        against = score.style if against is None else against
        template = score.template if template is None else template
    music = read_bars(score, bars, metre)
    checker = Checker.of(against, template, metre=metre, other_works=other_works)
    result = checker.exclude_own_file(score, music.name)(music)
    write_files(paths, (encode_marked(result, path.suffix) for path in paths), force=force)
    return result


class Checker(NamedTuple):
    """What scores are checked against, ready for any number of them.

    `own_indices` maps the name of a checked score to the pieces of `style` from the same file.
    """

    style: Style | None
    template: Score | None
    other_works: bool
    own_indices: Mapping[str, list[int]]

    @classmethod
    def of(
        cls,
        against: StyleLike | None,
        template: ScoreLike | None,
        *,
        metre: Metre | str | None,
        other_works: bool,
    ) -> Checker:
        """Check a request, and read its style and template."""
        if against is None:
            if template is not None or other_works:
                raise RequestError("Copying is measured by a style. Name one with --against.")
            return cls(None, None, False, {})
        style = learn(against, metre=metre)
        source = None if template is None else read_template(template, style, metre)
        if source is not None:
            source.require_notes("compare with")
        return cls(style, source, other_works, {})

    def exclude_own_file(self, source: ScoreLike, name: str) -> Checker:
        """Return a checker that does not compare the score `name` with its file, `source`."""
        if self.style is None or not isinstance(source, str | os.PathLike):
            return self
        path = _find_file(resolve_parent(Path(os.path.expanduser(source))), self.style)
        return self._replace(own_indices={name: _group_by_file(self.style).get(path, [])})

    def exclude_own_files(self, collection: Style) -> Checker:
        """Return a checker that does not compare any piece of `collection` with its own file.

        Files are matched by path, since another student's file may have the same name and bytes.
        A saved or built-in style has no paths, and matches only a collection equal to it.
        """
        if self.style is None:
            return self
        names = [piece.name for piece in collection.pieces]
        if self.style.paths and collection.paths:
            indices = _group_by_file(self.style)
            files = zip(names, collection.paths, strict=True)
            own_indices = {name: indices[path] for name, path in files if path in indices}
        elif self.style.digest == collection.digest:
            own_indices = {name: [index] for index, name in enumerate(names)}
        else:
            return self
        return self._replace(own_indices=own_indices)

    def __call__(self, score: Score) -> Check:
        score.require_notes("check")
        own_mask = np.zeros(len(self.style or ()), dtype=bool)
        own_mask[self.own_indices.get(score.name, [])] = True
        allowed = self._select_pieces(self.style, score, own_mask) if self.style else None
        return check_score(score, self.style, self.template, allowed, own_mask)

    def _select_pieces(self, style: Style, score: Score, own_mask: Bools) -> Bools | None:
        """Mark the pieces of `style` to compare `score` with; None means all."""
        if not own_mask.any():
            return style.others(score) if self.other_works else None
        if own_mask.all():
            raise RequestError(
                f"{style.name} has no file other than that of {score.label}. "
                "Give --against a directory with other scores."
            )
        if not self.other_works:
            return ~own_mask
        own_piece = style.pieces[int(own_mask.argmax())]
        duplicates: Bools = np.array(
            [have_identical_notes(own_piece, piece) for piece in style.pieces]
        )
        duplicates &= ~own_mask & bool(style.paths)
        if duplicates.any():
            return duplicates | ~(own_mask | style.same_work(score))
        return style.others(score) & ~own_mask

    @property
    def request(self) -> tuple[object, ...]:
        """All that decides the findings, as values that JSON can hold."""
        template = self.template and digest(pack(self.template))
        return self.style and self.style.digest, template, self.other_works, self.own_indices


def _group_by_file(style: Style) -> dict[Path, list[int]]:
    """Map each file of `style` to the indices of its pieces."""
    indices: dict[Path, list[int]] = {}
    for index, path in enumerate(style.paths):
        indices.setdefault(path, []).append(index)
    return indices


def _find_file(source: Path, style: Style) -> Path:
    """Return the file of the piece that `source` names as `DIRECTORY/NAME`, or else `source`."""
    if not os.path.exists(source):
        name = unicodedata.normalize("NFC", source.name)
        for piece, path in zip(style.pieces, style.paths, strict=False):
            if name in (piece.name, path.stem) and path.is_relative_to(source.parent):
                return path
    return source


def marks_of(result: Check) -> list[Mark]:
    """The findings as colours and labels: the most unusual bars, copied notes, then faults."""
    score, marks = result.score, []
    if result.information:
        bar_of_note = score.whole_bars().index_at(score.notes.onset)
        ranked = sorted(enumerate(result.information.bars), key=lambda entry: -entry[1].bits)
        marks += [
            Mark(np.flatnonzero(bar_of_note == index), _UNUSUAL, f"unusual: {bar.bits:.0f} bits")
            for index, bar in ranked[:_UNUSUAL_BARS_MARKED]
            if bar.unusual
        ]
    for passage in result.copying.copied if result.copying else ():
        marks.append(Mark(passage.notes, _COPIED, f"{passage.piece}, bar {passage.bar}"))
    return marks + [Mark(fault.notes, _FAULT, fault.kind) for fault in result.faults]


def encode_marked(result: Check, suffix: str) -> bytes:
    """The checked score with its findings marked, as a file."""
    return encode(result.score, suffix, marks=marks_of(result), check=result)
