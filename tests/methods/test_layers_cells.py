"""The parts of `layers` that need no style: the cell table, the network and the decoder."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrafact.analysis import chords
from contrafact.methods.layers import architecture, encoding, network
from contrafact.methods.layers import records as r
from contrafact.methods.layers.cells import build_cell_table
from contrafact.methods.layers.development import invert_contour, repeat_fragment
from contrafact.methods.layers.passage import analyse_passage, restore_notes
from contrafact.methods.layers.similarity import VOTE_COUNT, compare_notes
from contrafact.methods.layers.transfer import Material, transfer_notes
from contrafact.score.pitch import pitch_name, spell_near

from helpers import lines_of

POINTS = st.sets(st.tuples(st.integers(0, 5), st.integers(58, 66)), min_size=1, max_size=12)


def build_table(*lines, metre="3/4"):
    return build_cell_table(analyse_passage(lines_of(*lines, metre=metre)), np.arange(len(lines)))


def create_notes(points):
    return np.array([(t, 1, midi, spell_near(midi, 2), 0) for t, midi in sorted(points)], r.NOTE)


@given(POINTS, POINTS)
def test_similarities_match_brute_force(first, second):
    def compute_dice(own, others, shifts):
        shared = max(sum((t, pitch + shift) in own for t, pitch in others) for shift in shifts)
        return 2 * shared / (len(own) + len(others))

    votes, actual = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    semitones, _ = compare_notes(create_notes(first), create_notes(second), 0, votes, actual)
    onsets = [{(t, 0) for t, _ in points} for points in (first, second)]
    assert actual[r.RHYTHM] == pytest.approx(compute_dice(*onsets, [0]))
    assert actual[r.CHROMATIC] == pytest.approx(compute_dice(first, second, range(-9, 10)))
    assert actual[r.CHROMATIC] == pytest.approx(compute_dice(first, second, [semitones]))
    assert actual[r.LITERAL] == pytest.approx(compute_dice(first, second, [0]))
    assert not votes.any()


def test_references_find_repeats_sequences_and_imitation():
    table = build_table(
        "C5:1/2 D5 E5:2 D5:1/2 E5 F5:2 G5:3 C5:1/2 D5 E5:2", "r:6 C3:1/2 D3 E3:2 C3:3"
    )
    fields = ["reference", "lag", "semitone_shift", "step_shift"]
    sequence, imitation, repeat = table.cells[[2, 5, 6]]
    assert sequence[fields].tolist() == (0, 1, 2, 1)
    assert sequence["similarity"].tolist() == [7, 7, 4, 0]
    assert imitation[fields].tolist() == (0, 2, -24, -14)
    assert repeat[fields].tolist() == (0, 3, 0, 0)
    assert repeat["similarity"].tolist() == [7, 7, 7, 7]


def test_a_distant_repeat_is_found():
    table = build_table("C5:1/2 D5 E5:2 " + "G4:3 " * 60 + "C5:1/2 D5 E5:2")
    assert table.cells[-1][["reference", "lag"]].tolist() == (0, 61)


def test_events_are_counted():
    table = build_table("C5:1/2 D5:1/4 D5 G5:1/2 r F#5:2 C5:2", "C3+G3:3 C3")
    counts = dict(zip(r.COUNT_NAMES, table.cells["counts"][0].tolist(), strict=True))
    expected = {"onsets": 5, "offbeats": 2, "subdivisions": 1, "ties": 1, "rests": 1}
    expected |= {"steps": 2, "leaps": 1, "repeats": 1, "turns": 1, "pitches": 4}
    assert {name: counts[name] for name in expected} == expected
    assert table.cells["counts"][1, [r.ONSETS, r.NOTES, r.DOUBLINGS]].tolist() == [1, 2, 1]


def test_a_long_bar_is_split_and_keeps_its_notes():
    score = lines_of("C4:4 D4 E4 F4:12", metre="3/1")
    table = build_cell_table(analyse_passage(score), np.arange(1))
    assert table.cells["end"].tolist() == [192, 96, 192, 96]
    assert restore_notes(table.notes, r.TICKS) == score.at_resolution(r.TICKS).notes


@given(st.integers(20, 110), st.integers(-7, 7), st.integers(0, 2))
def test_a_spelling_class_survives_a_round_trip(midi, tonic, spelling):
    assert encoding.get_spelling(midi, encoding.get_step(midi, spelling, tonic), tonic) == spelling


def transfer_line(table, root, quality, steps):
    """Move the first cell of `table` from a C major chord to another, and name its pitches."""
    old, new = table.beats.copy(), table.beats.copy()
    for beats, chord in ((old, (0, chords.MAJOR)), (new, (root, quality))):
        beats[["tonic", "minor", "passing_tonic", "passing_minor", "bass"]] = 0
        beats[["root", "quality"]] = chord
    material = Material(table.get_notes(0), table.cells[0], old, 1.0)
    script, _ = transfer_notes(material, table.cells[0], new, steps)
    return " ".join(
        pitch_name(midi, step) if midi >= 0 else "?"
        for midi, step in script[["midi", "step"]].tolist()
    )


def test_a_transfer_keeps_the_role_of_each_note():
    table = build_table("E5:1/2 D#5 E5 F5 G5:1")
    assert transfer_line(table, 0, chords.MAJOR, 0) == "E5 D#5 E5 F5 G5"
    assert transfer_line(table, 4, chords.DOMINANT_7, 2) == "G#5 F##5 G#5 A5 B5"
    assert transfer_line(table, 1, chords.MAJOR, 0) == "? D5 ? F5 G5"


def test_inversion_and_fragmentation():
    table = build_table("C5:1/2 D5 E5:1 C5")
    inverted = invert_contour(table.notes, table.beats[0])
    assert inverted["midi"].tolist() == [72, 71, 69, 72]
    fragment = repeat_fragment(table.notes, table.cells[0], table.beats[0], 1)
    assert fragment[["onset", "midi"]].tolist() == [
        (0, 72), (12, 74), (24, 74), (36, 76), (48, 76), (60, 77),
    ]  # fmt: skip


def run_reference_transformer(weights, features):
    """The transformer over a whole sequence, in plain NumPy."""

    def normalise(x):
        return x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + 1e-6)

    a, steps = architecture, np.arange(len(features))
    values = features[:, : len(encoding.FEATURE_SIZES)]
    hidden = (weights.embedding[values + a.FEATURE_OFFSETS[:-1]] * (values >= 0)[..., None]).sum(1)
    bits = (features[:, a.MASK_COLUMNS, None] >> np.arange(12) & 1).reshape(len(steps), -1)
    hidden = hidden + bits @ weights.embedding[a.FEATURE_OFFSETS[-1] :]
    angles = np.hstack(
        [np.outer(steps, a.STEP_FREQUENCIES), np.outer(features[:, -1], a.TIME_FREQUENCIES)]
    )
    distance = steps[:, None] - steps
    for project, merge, expand, contract in zip(*weights[2:6], strict=True):
        heads = (normalise(hidden) @ project).reshape(len(steps), -1, a.HEAD_WIDTH).swapaxes(0, 1)
        real, imaginary = np.split(normalise(heads[:-1]), 2, axis=-1)
        rotated = (real + 1j * imaginary) * np.exp(1j * angles)
        scores = np.exp(a.ATTENTION_SCALE * (rotated[:-1] @ rotated[-1].conj().T).real)
        scores *= (distance >= 0) & (distance < a.ATTENTION_WINDOW)
        hidden = hidden + np.hstack(scores / scores.sum(-1, keepdims=True) @ heads[-1]) @ merge
        hidden = hidden + np.maximum(normalise(hidden) @ expand, 0) ** 2 @ contract
    return normalise(hidden)


def test_the_cached_transformer_matches_a_plain_one_past_its_window():
    weights, rng = network.load_weights(), np.random.default_rng(0)
    sizes = [*encoding.FEATURE_SIZES, *[4096] * len(encoding.MASKS), 2000]
    features = rng.integers(0, sizes, (architecture.ATTENTION_WINDOW + 20, len(sizes)), np.int32)
    features[:, : len(encoding.FEATURE_SIZES)][
        rng.random(features[:, : len(encoding.FEATURE_SIZES)].shape) < 0.4
    ] = -1
    caches, steps = network.create_caches(weights, 2), np.zeros(2, np.int64)
    profile = np.zeros(weights.embedding.shape[1], np.float32)
    actual = [
        network.run_transformer(weights, row[None], profile, caches, np.array([1]), steps)[0]
        for row in features
    ]
    assert np.abs(actual - run_reference_transformer(weights, features)).max() < 0.01
