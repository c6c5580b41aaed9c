"""The headings of a MusicXML score: title, composer, work, key and tempo words."""

import re
from dataclasses import replace

from contrafact.formats.musicxml_read_marks import Element, text_at
from contrafact.score import Key, Score
from contrafact.score.lines import last_bass
from contrafact.score.pitch import MODES

#: What editors write where the user gave no title or composer.
_PLACEHOLDER = re.compile(
    r"untitled( score)?|title|composer( / arranger)?|music21( fragment)?"
    r"|.*\.(mxl|xml|musicxml|krn|mid|abc)",
    re.IGNORECASE,
)
_TEMPO_WORD = re.compile(
    r"\b(adagi|allegr|andant|grave|larg|lent|maestos|moder|prest|tempo|viv|slow|fast|lively"
    r"|langsam|schnell|lebhaft|mässig|mäßig|modéré|vif)",
    re.IGNORECASE,
)


def with_headings(score: Score, root: Element, mode: str) -> Score:
    """The score with the headings of its file. `mode` is that of its first key signature."""
    work, movement = (_given(text_at(root, path)) for path in ("work/work-title", "movement-title"))
    composer = _given(text_at(root, "identification/creator[@type='composer']"))
    numbered = bool(text_at(root, "movement-number"))
    score = replace(
        score,
        title=movement or work or _credit(root, "title"),
        work=work if work != movement and (movement or numbered) else "",
        composer=composer or _credit(root, "composer"),
        rights=text_at(root, "identification/rights"),
        key=_key(score, mode, text_at(root, "identification/encoding/software")),
    )
    return _with_tempo_text(score, root)


def _given(text: str) -> str:
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _credit(root: Element, kind: str) -> str:
    return _given(text_at(root, f"credit[credit-type='{kind}']/credit-words"))


def _key(score: Score, mode: str, software: str) -> Key | None:
    """The stated key. Other editors write `major` by default, so a minor close overrules it."""
    if mode not in MODES:
        return None
    key = Key(int(score.bars.signature[0]) + MODES[mode], mode)
    doubted = mode == "major" and "contrafact" not in software.lower() and len(score.notes)
    return None if doubted and last_bass(score.notes) == key.tonic + MODES["minor"] else key


def _with_tempo_text(score: Score, root: Element) -> Score:
    """Move the opening words that go with a tempo, or that name one, to `tempo_text`."""
    timed = {
        text_at(direction, "direction-type/words")
        for direction in root.iterfind("*[@id]/measure[1]/direction/sound[@tempo]/..")
    }
    for mark in score.marked("words"):
        if mark.onset <= 0 and (mark.text in timed or _TEMPO_WORD.search(mark.text)):
            same = mark.kind, mark.onset, mark.text
            others = tuple(m for m in score.markings if (m.kind, m.onset, m.text) != same)
            return replace(score, tempo_text=mark.text, markings=others)
    return score
