"""The protocol: which works are held out together, and which passages are templates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contrafact.methods.frames import without_stray_upbeat
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.score.lines import voice_index
from contrafact.support.arrays import Ints, expand_ranges
from contrafact.support.errors import RequestError

FOLDS = 2
DEFAULT_BARS = 16
DEFAULT_PASSAGES = 150
LEAST_BARS = 4

#: Whole pieces in voices are judged on windows of this length, from beginning, middle and end.
_WINDOW_CROTCHETS = 64
_MOST_WINDOWS = 3
_LEAST_DUET_BARS = 8
#: A metre is in the style if this many pieces that are not held out have it, or a related one.
_LEAST_IN_METRE = 3


class Template(NamedTuple):
    """A held-out passage, and the work that it is from."""

    score: Score
    work: int


def fold_of_works(style: Style) -> Ints:
    """The fold of each work: dealt out in turn by metre and size, so always the same."""
    if style.works.max() < FOLDS - 1:
        raise RequestError(
            f"The style {style.name} is all one work, so nothing can be held out. Add pieces."
        )
    return style.assign_folds(FOLDS)


def training_style(style: Style, fold: int) -> Style:
    """The style without the works of one fold."""
    return style.derived(
        ("fold", fold), lambda: style.subset(fold_of_works(style)[style.works] != fold)
    )


def voice_count(score: Score) -> int:
    """How many voices have notes."""
    return int(voice_index(score.notes).max(initial=-1)) + 1


def outer_voices(score: Score) -> Score:
    """The first and last voices alone, on a staff each."""
    voice = voice_index(score.notes)
    outer = (voice == 0) | (voice == voice.max())
    notes = score.notes[outer].replace(part=np.sign(voice[outer]), voice=0)
    staves = score.notes.part.min(), score.notes.part.max()
    moved = {int(staves[1]): 1, int(staves[0]): 0}
    return replace(
        score,
        notes=notes,
        parts=tuple(score.parts[staff]._replace(joined=False) for staff in staves),
        markings=tuple(
            mark._replace(part=moved[mark.part], voice=0)
            for mark in score.markings
            if mark.part in moved
        ),
    )


def _closing_duet(score: Score) -> Score | None:
    """The outer voices, from after the last bar in which both rest."""
    duet = outer_voices(score)
    notes, bars = duet.notes, duet.bars
    _, heard = expand_ranges(bars.index_at(notes.onset), bars.index_at(notes.end - 1) + 1)
    silent = np.setdiff1d(np.arange(heard.max()), heard)
    duet = duet.cut(int(silent.max(initial=-1)) + 1, int(heard.max()) + 1)
    return duet if voice_count(duet) == 2 and duet.bar_count >= _LEAST_DUET_BARS else None


def _bar_starts(score: Score) -> list[int]:
    """Where in `score.bars` each bar starts, the first with its pickup; and where the last ends."""
    return [0, *np.flatnonzero(score.bars.offset == 0)[1:].tolist(), len(score.bars)]


def _cut_up(score: Score, bars: int | None) -> Iterator[Score]:
    """Passages end to end, each in one metre; the whole, if it is shorter but half as long."""
    if bars is None or score.bar_count < bars:
        if score.bar_count >= max(LEAST_BARS, (bars or 0) / 2):
            yield score
        return
    starts = _bar_starts(score)
    for first in range(0, len(starts) - bars, bars):
        passage = score.cut(starts[first], starts[first + bars])
        metres = np.unique(passage.bars.top * 1024 + passage.bars.bottom)
        if len(metres) == 1 and len(passage.notes) >= bars:
            yield passage


def held_out_templates(
    style: Style, bars: int | None, count: int, voices: int | None, rng: np.random.Generator
) -> list[Template]:
    """Up to `count` passages that do not overlap, spread as evenly as may be over the works.

    Each is trimmed as a template is, so that a piece and its real passage have the same bars.
    With `bars` None they are whole pieces. `voices` keeps to pieces with that many; for two, the
    outer voices of larger pieces serve as well.
    """
    folds = fold_of_works(style)
    taught = [training_style(style, fold).metres for fold in range(FOLDS)]

    def passages(work: int) -> Iterator[Template]:
        for index in rng.permutation(np.flatnonzero(style.works == work)):
            piece: Score | None = style.pieces[index]
            if piece and voices == 2 and voice_count(piece) > 2:
                piece = _closing_duet(piece)
            if piece and voices in (None, voice_count(piece)):
                cuts = list(_cut_up(piece, bars))
                for cut in (cuts[place] for place in rng.permutation(len(cuts))):
                    known = taught[folds[work]].items()
                    alike = sum(n for metre, n in known if metre.related(cut.metre))
                    if alike >= min(_LEAST_IN_METRE, len(training_style(style, folds[work]))):
                        yield Template(without_stray_upbeat(cut), work)

    sources = [passages(int(work)) for work in rng.permutation(len(folds))]
    chosen: list[Template] = []
    while sources and len(chosen) < count:
        source = sources.pop(0)
        if template := next(source, None):
            chosen.append(template)
            sources.append(source)
    if not chosen:
        wanted = f"{bars} bars" if bars else f"{LEAST_BARS} bars or more"
        raise RequestError(
            f"The style {style.name} has no passage of {wanted}"
            f"{f' in {voices} voices' if voices else ''} to hold out. Change --bars or --voices."
        )
    return sorted(chosen, key=lambda template: (folds[template.work], template.work))


def judged_windows(score: Score) -> list[Score]:
    """The stretches of a whole piece that the judges see."""
    starts = _bar_starts(score)
    bars = max(round(_WINDOW_CROTCHETS / score.metre.crotchets), LEAST_BARS)
    count = min((len(starts) - 1) // bars, _MOST_WINDOWS)
    if not count:
        return [score]
    firsts = np.linspace(len(starts) - 1 - bars, 0, count).astype(int)
    return [score.cut(starts[first], starts[first + bars]) for first in firsts]
