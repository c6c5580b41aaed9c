"""How a piece came about: its plan, its form, and for each cell its origin and nearest source."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from contrafact.analysis.chords import numeral
from contrafact.analysis.harmony import Harmony
from contrafact.methods.composition import PlanStep, Source
from contrafact.methods.layers import records as r
from contrafact.methods.layers.candidates import Origin
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.passage import CADENCE_NAMES
from contrafact.methods.layers.records import TICKS, UNSET, CellTable, Record
from contrafact.methods.layers.search import SearchResult
from contrafact.methods.layers.similarity import VOTE_COUNT, compare_cells, compare_notes
from contrafact.methods.layers.task import Task
from contrafact.patterns.form import Form, Span
from contrafact.score import Key, Score
from contrafact.support.arrays import Array, Floats, Ints
from contrafact.support.jit import compile_kernel

#: A cell is listed as a repeat if this share of its notes is its reference's, transposed.
_MIN_REPEAT_SIMILARITY = 0.7
_DERIVATIONS = {
    Origin.SAMPLE: "note model",
    Origin.REPEAT: "a repeat of {}",
    Origin.SEQUENCE: "a sequence of {}",
    Origin.NEW_ENDING: "note model, with a new ending for {}",
    Origin.NEW_PITCHES: "note model, on the rhythm of {}",
    Origin.INVERSION: "an inversion of {}",
    Origin.FRAGMENT: "a fragment of {}",
    Origin.STYLE_VARIANT: "note model, varying {}",
    Origin.STYLE_BAR: "{}, fitted to new chords",
}


def name_layers(score: Score, parts: Sequence[int]) -> list[str]:
    """Return what the sources call each of the staves `parts` of `score`."""
    if len(score.parts) <= 2:
        return ["accompaniment" if part else "melody" for part in parts]
    return [score.parts[part].name or f"part {part + 1}" for part in parts]


def list_plan_steps(task: Task, harmony: Harmony, key: Key) -> tuple[PlanStep, ...]:
    """Return the keys and cadences of `task`, and its chords where prescribed, or else `harmony`'s.

    `key` is the home key, which gives its name to the local keys with its tonic and third.
    """
    steps, last_key, last_text = [], None, None
    for index, beat in enumerate(task.beats):
        local, time = (
            Key(int(beat["tonic"]), "minor" if beat["minor"] else "major"),
            Fraction(int(beat["onset"]), TICKS),
        )
        local = key if (local.tonic, local.minor) == (key.tonic, key.minor) else local
        if beat["root"] == UNSET:
            chord = harmony.root[index], harmony.quality[index], harmony.bass[index]
        else:
            chord = beat["root"], beat["quality"], beat["root"] + beat["bass"]
        text = numeral(local, *map(int, chord))
        if local != last_key:
            steps.append(PlanStep(time, "key", str(local)))
        if (local, text) != (last_key, last_text):
            steps.append(PlanStep(time, "chord", text))
        last_key, last_text = local, text
    for bar in task.bars[(task.bars["bars_to_cadence"] == 0) & (task.bars["cadence"] > 0)]:
        if bar["downbeat"] + bar["begin"] <= bar["arrival"] < bar["downbeat"] + bar["end"]:
            steps.append(
                PlanStep(
                    Fraction(int(bar["arrival"]), TICKS), "cadence", CADENCE_NAMES[bar["cadence"]]
                )
            )
    return tuple(sorted(steps, key=lambda step: step.onset))


def describe_form(task: Task, table: CellTable, staves: Sequence[int]) -> Form:
    """Return the repeats in the top part, joining neighbouring cells that move together."""
    votes, similarity = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    cells, runs = task.cells, list[list[tuple[int, int, int, bool]]]()
    for index in np.flatnonzero(
        task.is_free & (cells["part"] == 0) & (cells["reference"] >= 0)
    ).tolist():
        reference = int(cells["reference"][index])
        shift = compare_cells(cells, table.notes, table.bounds, index, reference, votes, similarity)
        if similarity[r.DIATONIC] >= _MIN_REPEAT_SIMILARITY:
            last = runs[-1][-1] if runs else None
            continues = (
                last is not None
                and (last[0], last[2]) == (cells["previous"][index], shift[1])
                and cells["reference"][last[0]] == cells["previous"][reference]
                and reference < runs[-1][0][0]
            )
            runs += [] if continues else [[]]
            runs[-1].append((index, *shift, bool(similarity[r.CHROMATIC] > 0.999)))
    repeats: dict[Span, list[Span]] = {}
    for run in runs:
        (first, semitones, steps, _), last_index = run[0], run[-1][0]
        sources = cells[cells["reference"][[first, last_index]]]
        origin = Span(
            _get_times(sources[0])[0], _get_times(sources[1])[1], part=staves[sources["part"][0]]
        )
        is_exact = all(exact and own == semitones for _, own, _, exact in run)
        start, end = _get_times(cells[first])[0], _get_times(cells[last_index])[1]
        repeats.setdefault(origin, [origin]).append(
            Span(start, end, semitones, steps, is_exact, staves[0])
        )
    return Form(tuple(map(tuple, repeats.values())))


def list_sources(
    task: Task, result: SearchResult, finder: ExemplarFinder, layers: Sequence[str]
) -> tuple[Source, ...]:
    """Return, for each free cell with notes, how it was written and the style's nearest bar."""
    style, sources = finder.index, []

    def name_style_cell(index: int) -> tuple[str, int]:
        return style.style.pieces[style.pieces[index]].label, int(
            style.table.cells["number"][index]
        )

    for index in np.flatnonzero(task.is_free & (np.diff(result.table.bounds) > 0)).tolist():
        cell, choice = task.cells[index], result.choices[index]
        pool = finder.get_pool(cell)
        cells, scales = pool.cells, pool.scales
        if not len(cells):
            cells = np.flatnonzero(
                style.select_role(finder.allowed, cell["part"], cell["part_count"])
            )
            scales = np.ones(len(cells))
        is_taken = bool(choice["origin"] == Origin.STYLE_BAR)
        nearest = (
            choice["exemplar"]
            if is_taken
            else _find_nearest_cell(
                result.table.get_notes(index), cell["downbeat"], style.table, cells, scales
            )
        )
        origin, source = Origin(choice["origin"]), task.cells[max(cell["reference"], 0)]
        name = f"bar {source['number']}"
        if choice["exemplar"] >= 0:
            name = "{} bar {}".format(*name_style_cell(choice["exemplar"]))
        elif source["part"] != cell["part"]:
            name += f" of the {layers[source['part']]}"
        derivation = _DERIVATIONS[origin].format(name)
        if (
            origin == Origin.SAMPLE
            and cell["reference"] >= 0
            and cell["similarity"][r.DIATONIC] > r.VARIED
        ):
            derivation += f", varying {name}"
        sources.append(
            Source(
                *_get_times(cell),
                *name_style_cell(nearest),
                layers[cell["part"]],
                is_taken,
                derivation,
            )
        )
    return tuple(sorted(sources, key=lambda source: (source.start, layers.index(source.layer))))


def _get_times(cell: Record) -> tuple[Fraction, Fraction]:
    start, end = (Fraction(int(cell["downbeat"] + cell[name]), TICKS) for name in ("begin", "end"))
    return start, end


@compile_kernel
def _find_nearest_cell(
    notes: Array, downbeat: int, style: CellTable, cells: Ints, scales: Floats
) -> int:
    """Return the one of the style's `cells`, at their time `scales`, nearest to `notes`."""
    votes, similarity = np.zeros(VOTE_COUNT, np.int32), np.zeros(r.SIMILARITY_SIZE)
    best, best_score, scaled = cells[0], -1.0, notes.copy()
    for slot, index in enumerate(cells):
        for rank in range(len(notes)):
            scaled[rank].onset = round((notes[rank].onset - downbeat) / scales[slot])
        others = style.notes[style.bounds[index] : style.bounds[index + 1]]
        compare_notes(scaled, others, -style.cells[index].downbeat, votes, similarity)
        score = 2 * similarity[r.DIATONIC] + similarity[r.CHROMATIC] + similarity[r.RHYTHM]
        if score > best_score:
            best, best_score = index, score
    return int(best)
