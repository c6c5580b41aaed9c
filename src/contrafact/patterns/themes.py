"""What an analyst would mark: a few sections, themes and subjects, with their varied returns.

Candidates are passages of the whole texture, and single lines. Where several say the same thing
with other boundaries, the strongest stands for them. Then, from the longest down, one is marked
only if it links notes that the longer ones left unlinked. So a theme inside a repeated section
counts when it also occurs elsewhere, or twice within it.
"""

import numpy as np

from contrafact.patterns.candidates import line_repeats, passages
from contrafact.patterns.form import Occurrence, Pattern
from contrafact.patterns.matching import Family, Texture, line_family, passage_family
from contrafact.patterns.salience import Idea, size_of, weigh
from contrafact.score import Notes, Score
from contrafact.support.arrays import Array, Ints
from contrafact.support.progress import track

_SHORTEST_CROTCHETS = 3
_FEWEST_ONSETS = 5
_FEWEST_PITCHES = 3
_MOST_PASSAGES = 600
_MOST_LINES = 300
#: The share of their notes that two ideas have in common if they are one with other boundaries.
_SAME_IDEA = 2 / 3
_MADE_UP_OF = 0.8
#: An idea must explain this share of the unexplained notes, or a third as many as the strongest.
_LEAST_NOVELTY = 0.06
_ALWAYS_ENOUGH_NOTES = 150
#: The idea that opens a piece is marked on less evidence.
_OPENING_WEIGHT = 2
_MOST_PATTERNS = 10


def find_themes(score: Score) -> tuple[Pattern, ...]:
    """The ideas of a score, rated by their strength as a share of its notes."""
    if len(score.notes) <= _FEWEST_ONSETS:
        return ()
    texture = Texture(score.notes)
    ideas = _novel(texture, _distinct(texture, _ideas(texture, score.resolution)))
    ideas.sort(key=lambda idea: -idea.strength)
    return tuple(
        Pattern(_occurrences(score.notes, texture, idea.family), idea.strength / len(texture))
        for idea in ideas[:_MOST_PATTERNS]
    )


def _ideas(texture: Texture, resolution: int) -> list[Idea]:
    """Every candidate that recurs, strongest first."""
    notes = texture.notes

    def substantial(points: Ints) -> bool:
        first, last = points[0], points[-1]
        lasts = notes.onset[last] + notes.duration[last] - notes.onset[first]
        return bool(
            lasts >= _SHORTEST_CROTCHETS * resolution
            and min(len(points), texture.moment[last] - texture.moment[first] + 1) >= _FEWEST_ONSETS
            and len(set(notes.step[points].tolist())) >= _FEWEST_PITCHES
        )

    repeats = line_repeats(texture)
    stretches = sorted(filter(substantial, passages(texture, repeats)), key=len, reverse=True)
    jobs = [(passage_family, points) for points in stretches[:_MOST_PASSAGES]]
    if len(texture.lines) > 1:
        lines = [rows for rows in repeats if substantial(rows[0])]
        lines.sort(key=lambda rows: -(len(rows) - 1) * size_of(texture, rows[0]))
        jobs += [(line_family, rows[0]) for rows in lines[:_MOST_LINES]]
    families = (find(texture, points) for find, points in track(jobs, "Finding themes", len(jobs)))
    ideas = (weigh(texture, family) for family in families if len(family.members) > 1)
    return sorted((idea for idea in ideas if idea.strength > 0), key=lambda idea: -idea.strength)


def _distinct(texture: Texture, ideas: list[Idea]) -> list[Idea]:
    """Drop each idea that is another said twice, or a stronger one with other boundaries."""
    kept, owners = _strongest(texture, ideas)
    simple = [idea for idea in ideas if not _made_up(texture, idea, kept, owners)]
    return _strongest(texture, simple)[0]


def _strongest(texture: Texture, ideas: list[Idea]) -> tuple[list[Idea], Array]:
    """The ideas that restate no stronger one; and for each, which occurrence has each point.

    Occurrences count from 1 there, and 0 is none.
    """
    kept: list[Idea] = []
    owners = np.zeros((len(ideas), len(texture)), dtype=np.int16)
    for idea in ideas:
        family = idea.family
        shares = (owners[: len(kept), np.concatenate(family.members)] > 0).mean(axis=1)
        if not any(
            _restates(family, kept[other].family, owners[other], shares[other])
            for other in np.flatnonzero(shares >= _SAME_IDEA / 2)
        ):
            for number, members in enumerate(family.members, 1):
                owners[len(kept), members] = number
            kept.append(idea)
    return kept, owners[: len(kept)]


def _restates(family: Family, other: Family, owner: Array, share: float) -> bool:
    """Whether its occurrences mostly coincide with the other's, or are covered and about as long.

    A line that is covered by a stronger line restates it whatever its length.
    """
    if family.is_line != other.is_line:
        return False
    if family.is_line and share >= _SAME_IDEA:
        return True
    if share >= _MADE_UP_OF and 1 / 2 < len(family.points) / len(other.points) < 2:
        return True
    coinciding = sum(
        np.bincount(owner[members])[1:].max(initial=0)
        >= _SAME_IDEA * max(len(members), len(other.points))
        for members in family.members
    )
    return bool(2 * coinciding > len(family.members))


def _made_up(texture: Texture, idea: Idea, others: list[Idea], owners: Array) -> bool:
    """Whether an idea is just a shorter one, not much weaker, said again on the same degree."""
    inside = owners[:, idea.family.points]
    for index in np.flatnonzero((inside > 0).mean(axis=1) >= _MADE_UP_OF):
        other = others[index]
        said = np.flatnonzero(np.bincount(inside[index])[1:] > len(other.family.points) / 2)
        if (
            other.family.is_line == idea.family.is_line
            and other.strength > idea.strength / 2
            and len(said) > 1
            and not np.ptp(texture.steps(other.family.shifts[said]) % 7)
        ):
            return True
    return False


def _novel(texture: Texture, ideas: list[Idea]) -> list[Idea]:
    """From the longest down, the ideas that link enough notes not linked before."""
    label = np.arange(len(texture))  # Linked notes share a label.
    unexplained = len(texture)
    kept = []
    for idea in sorted(ideas, key=lambda idea: (idea.unimitated, -idea.size)):
        merges = _merges(label, idea.family)
        new_returns = len(merges) / len(idea.family.points)
        novelty = idea.strength * new_returns / (len(idea.family.members) - 1)
        if texture.moment[idea.family.members[0][0]] < _FEWEST_ONSETS:
            novelty *= _OPENING_WEIGHT
        enough = min(_LEAST_NOVELTY * unexplained, ideas[0].strength / 3, _ALWAYS_ENOUGH_NOTES)
        if new_returns >= 1 / 2 and novelty >= enough:
            renamed = np.arange(len(texture))
            renamed[list(merges)] = list(merges.values())
            label = renamed[label]
            unexplained -= len(merges)
            kept.append(idea)
    return kept


def _merges(label: Ints, family: Family) -> dict[int, int]:
    """The labels that would go if each note were linked to its counterparts, and their heirs."""
    heir: dict[int, int] = {}

    def root(name: int) -> int:
        while name in heir:
            heir[name] = heir.get(heir[name], heir[name])
            name = heir[name]
        return name

    ours = np.broadcast_to(label[family.points], family.images.shape)
    theirs = label[family.images]
    new = (family.images >= 0) & (ours != theirs)
    for one, other in zip(ours[new].tolist(), theirs[new].tolist(), strict=True):
        low, high = sorted((root(one), root(other)))
        if low != high:
            heir[high] = low
    return {name: root(name) for name in heir}


def _shape(notes: Notes) -> Ints:
    return np.array([notes.onset - notes.onset[0], notes.midi - notes.midi[0]])


def _occurrences(notes: Notes, texture: Texture, family: Family) -> tuple[Occurrence, ...]:
    """The family as notes. Each occurrence is transposed by the interval of most of its notes."""
    points, first = texture.notes, family.images[0]
    steps = texture.steps(family.shifts - family.shifts[0]).tolist()
    occurrences = []
    for image, members, step in zip(family.images, family.members, steps, strict=True):
        both = (image >= 0) & (first >= 0)
        both &= points.step[image] - points.step[first] == step
        moves = points.midi[image[both]] - points.midi[first[both]]
        values, counts = np.unique(moves, return_counts=True)
        semitones = int(values[counts.argmax()]) if len(values) else round(12 * step / 7)
        own = points[members]
        exact = np.array_equal(_shape(own), _shape(points[family.members[0]]))
        whole = own if family.is_line else notes.starting(own.onset[0], own.onset[-1] + 1)
        occurrences.append(Occurrence(whole, semitones, step, exact))
    return tuple(occurrences)
