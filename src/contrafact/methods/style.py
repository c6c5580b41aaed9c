"""A style: some scores, and whatever has been learned from them."""

import io
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from contrafact.corpus import works
from contrafact.formats.reading import READABLE_SUFFIXES
from contrafact.score import Metre, Score
from contrafact.score.lines import in_voices
from contrafact.score.packing import digest, pack, unpack
from contrafact.support.arrays import Array, Bools, Ints
from contrafact.support.cache import model_entry, recall, remember
from contrafact.support.errors import RequestError

type Tables = Mapping[str, Array]

#: With fewer pieces than this in a metre, those in related metres are used as well.
_ENOUGH_IN_METRE = 12
_TEXTURE_SAMPLE = 25


@dataclass(frozen=True, eq=False, repr=False)
class Style:
    """The pieces of a style, each with a distinct `name`.

    `credit` gives the source and licence of a built-in style, and `skipped` says why each
    unreadable file of a folder was left out. `models` holds what `fitted` has produced or a
    saved style brought with it. For a style read from a directory, `paths` has the file of each
    piece and `unreadable` the error for each file left out. `skipped`, `paths` and `unreadable`
    describe the user's file system, so they are never saved.
    """

    name: str
    pieces: tuple[Score, ...]
    credit: str = ""
    skipped: tuple[str, ...] = ()
    models: dict[str, Tables] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    unreadable: Mapping[Path, str] = field(default_factory=dict)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _locks: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def digest(self) -> str:
        """A name for the content of the pieces."""
        return digest(*map(pack, self.pieces))

    def derived[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, run once for this style and kept in memory under `key`."""
        with self._locks.setdefault(key, threading.RLock()):
            if key not in self._derived:
                self._derived[key] = build()
        return cast(T, self._derived[key])

    def fitted(self, key: str, fit: Callable[[], Tables]) -> Tables:
        """`fit()`, run once for these pieces and kept in the cache and in saved styles.

        End `key` with a version, and raise it whenever `fit` would give something else.
        """
        with self._locks.setdefault(key, threading.RLock()):
            if key not in self.models:
                path = model_entry(self.digest, key)
                if (packed := recall(path)) is None:
                    packed = pack_tables(fit())
                    remember(path, packed)
                self.models[key] = unpack_tables(packed)
        return self.models[key]

    @cached_property
    def in_voices(self) -> bool:
        """Whether most pieces are in independent voices."""
        sample = self.pieces[:: -(-len(self.pieces) // _TEXTURE_SAMPLE)]
        return 2 * sum(map(in_voices, sample)) > len(sample)

    @cached_property
    def metres(self) -> dict[Metre, int]:
        """How many pieces are in each metre, commonest first."""
        return dict(Counter(piece.metre for piece in self.pieces).most_common())

    @property
    def works(self) -> Ints:
        """For each piece, a number shared by the movements, copies and settings of one work."""
        return self._work_index["work"]

    @property
    def _work_index(self) -> Tables:
        return self.fitted(works.VERSION, lambda: works.index_works(self.pieces))

    def same_work(self, score: Score) -> Bools:
        """Mark the pieces of the work that `score` is from, recognised by its notes."""
        mask = works.same_work(self._work_index, score)
        if (index := self.find_source_index(score)) is not None:
            mask |= self.works == self.works[index]
        return mask

    def find_source_index(self, score: Score) -> int | None:
        """Return the index of the piece that has the name of `score` and contains its pitches.

        This identifies excerpts that are too short to have a fingerprint.
        """
        piece = self._by_name.get(score.name)
        if piece is None or _encode_pitches(score) not in _encode_pitches(piece):
            return None
        return list(self._by_name).index(score.name)

    def assign_folds(self, fold_count: int) -> Ints:
        """Return the fold of each work, assigned round-robin in order of metre and size."""
        sizes = np.bincount(self.works, [len(piece.notes) for piece in self.pieces])
        metres = [self.pieces[index].metre for index in np.unique(self.works, return_index=True)[1]]
        keys = [(m.compound, m.beats % 3, size) for m, size in zip(metres, sizes, strict=True)]
        folds = np.empty(len(keys), dtype=np.int64)
        folds[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys)) % fold_count
        return folds

    def others(self, template: Score) -> Bools:
        """Mark the pieces that may be learned from when composing on `template`."""
        others = ~self.same_work(template)
        if not others.any():
            raise RequestError(
                f"The style {self.name} holds only the template's own work, which is never "
                "learned from. Add other pieces, or choose a template from outside the style."
            )
        return others

    def in_metre(self, metre: Metre, allowed: Bools | None = None) -> dict[int, Fraction]:
        """The pieces to use for `metre`: each index, and the stretch that makes its bars fit.

        Pieces in related metres join in when there are few in the metre itself.
        """
        pieces = {i: p.metre for i, p in enumerate(self.pieces) if allowed is None or allowed[i]}
        own = {index: Fraction(1) for index, other in pieces.items() if other == metre}
        if len(own) >= _ENOUGH_IN_METRE:
            return own
        related = {
            index: metre.crotchets / other.crotchets
            for index, other in pieces.items()
            if metre.related(other)
        }
        if not related:
            raise RequestError(
                f"The style {self.name} has no other pieces in {metre} or a related metre; it has "
                f"{', '.join(map(str, dict.fromkeys(pieces.values())))}. Use a score in one of "
                "those, or give a file's metre with --metre."
            )
        return related

    def piece(self, name: str) -> Score:
        """The piece whose file has this stem, or this name."""
        wanted = unicodedata.normalize("NFC", name)
        stem, _, suffix = wanted.rpartition(".")
        if wanted not in self._by_name and f".{suffix.lower()}" in READABLE_SUFFIXES:
            wanted = stem
        if wanted not in self._by_name:
            raise no_such_piece(self.name, name, self._by_name)
        return self._by_name[wanted]

    @cached_property
    def _by_name(self) -> dict[str, Score]:
        return {piece.name: piece for piece in self.pieces}

    def only(self, names: Iterable[str]) -> Style:
        """The style narrowed to the named pieces."""
        wanted = {self.piece(name).name for name in ([names] if isinstance(names, str) else names)}
        return self.subset(np.array([piece.name in wanted for piece in self.pieces]))

    def subset(self, kept: Bools) -> Style:
        """A style of the marked pieces, which learns everything afresh."""
        if not kept.any():
            raise RequestError(f"No piece of the style {self.name} is left to learn from.")
        return Style(self.name, tuple(self.pieces[i] for i in np.flatnonzero(kept)), self.credit)

    def __len__(self) -> int:
        return len(self.pieces)

    def __repr__(self) -> str:
        return f"<Style {self.name}: {len(self)} pieces>"

    def __reduce__(self) -> tuple[Any, ...]:
        packed = [pack(piece) for piece in self.pieces]
        return _revive, (self.digest, self.name, packed, self.credit, self.models)


def _encode_pitches(score: Score) -> str:
    """Encode each pitch in order of onset, except at the first onset, where a cut adds notes."""
    notes = score.notes[score.notes.onset > score.notes.onset[:1].sum()]
    return "".join(map(chr, notes.midi[np.lexsort((notes.midi, notes.onset))].tolist()))


_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


def no_such_piece(style: str, name: str, names: Iterable[str]) -> RequestError:
    """The error for a name that is not among a style's, with the nearest that are."""
    plain = {_LEADING_ZEROS.sub("", known).casefold(): known for known in names}
    near = [plain[k] for k in get_close_matches(_LEADING_ZEROS.sub("", name).casefold(), plain)]
    hint = f" The nearest: {', '.join(near)}." if near else ""
    return RequestError(
        f"The style {style} has no piece {name!r}.{hint} `contrafact styles STYLE` lists them all."
    )


_revived: dict[tuple[str, str], Style] = {}


def _revive(
    content: str, name: str, packed: list[bytes], credit: str, models: dict[str, Tables]
) -> Style:
    """Unpickle a style. A worker keeps the last one, with its tables, from map to map."""
    style = _revived.get((content, name))
    if style is None:
        _revived.clear()
        style = _revived[content, name] = Style(name, tuple(map(unpack, packed)), credit)
    style.models.update(models)
    return style


def pack_tables(tables: Tables) -> bytes:
    """Named arrays as the bytes of an `.npz` file, with no pickle."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **tables)
    return buffer.getvalue()


def unpack_tables(data: bytes) -> Tables:
    """Undo `pack_tables`."""
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)
