"""Plans for a form given in letters, and for pieces that loop."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from contrafact.methods.brief import Brief
from contrafact.methods.outline import Section, parse_form
from contrafact.methods.voices.cadences import Cadence, is_phrygian, plan_close
from contrafact.methods.voices.canvas import Canvas, Clock
from contrafact.methods.voices.closing import open_on_the_final
from contrafact.methods.voices.echoes import Echo
from contrafact.methods.voices.ensemble import choose_voices
from contrafact.methods.voices.entries import Point
from contrafact.methods.voices.framing import frame_for
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, FREE, GRADES, REST
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.phrasing import breathe, plan_lines, plan_point, usual_grades
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.reading import Reading
from contrafact.methods.voices.templates import in_key
from contrafact.score import Marking, Notes, Score
from contrafact.score.building import regular_bars
from contrafact.support.arrays import Array, Ints
from contrafact.support.errors import RequestError

_SUBJECT_CELLS = 7 * BEAT
#: A section longer than this takes a new subject after so many cells.
_POINT_CELLS = 40 * BEAT
_LOOP_CELLS = 6 * BEAT


def plan_from_form(brief: Brief, form: str, reading: Reading, model: Model) -> Plan:
    """A section for each letter. The letters close on the final and on the fifth in turn."""
    if brief.keep:
        raise RequestError("--keep needs the template's own bars, so leave out --form or --keep.")
    sections, (reading, key) = parse_form(form), in_key(reading, brief.key)
    metre = brief.metre or brief.template.metre
    bar_cells = metre.top * BEAT
    edges = np.cumsum([0, *(section.bars * bar_cells for section in sections)]).tolist()
    bars = regular_bars(metre, metre.bottom, 0, edges[-1], key.signature)
    doubles = tuple(Marking("barline", edge, text="light-light") for edge in edges[1:-1])
    frame = Score(Notes.join([]), bars, metre.bottom, markings=doubles, tempo=brief.template.tempo)
    clock, final = Clock.of(frame), key.pitch_class
    canvas = _empty_canvas(clock.times(0, final), reading.canvas.compass, brief.voices, model)
    letters = list(dict.fromkeys(section.letter for section in sections))
    cadences, points, echoes = list[Cadence](), list[Point](), list[Echo]()
    for index, (start, stop) in enumerate(pairwise(edges)):
        turn, ends = letters.index(sections[index].letter), stop == len(canvas)
        goal = final if ends or turn % 2 == 0 else _other_goal(canvas, final)
        echo = _echo(sections, edges, index, bar_cells)
        echoes += [echo] if echo.cells else []
        canvas.attack[start] = ATTACK
        if model.hymnal:
            cadences += plan_lines(canvas, start, stop, goal)
            canvas.times["resumes"][stop : stop + 1] = True
        else:
            subjects = _imitate(canvas, start, stop, final, turn, model)
            points += [point for point in subjects if point.entries[0].cell >= start + echo.cells]
            last = stop - min(bar_cells, 4 * BEAT)
            cadences += plan_close(canvas, last, stop, goal, suspended=True, final=ends)
    if model.hymnal:
        open_on_the_final(canvas, final)
    canvas.tie()
    clock, staves = frame_for(reading._replace(clock=clock), canvas, key, named=False)
    given = np.zeros(canvas.pitch.shape, dtype=bool)
    return Plan(
        clock, staves, canvas, canvas, given, tuple(cadences), tuple(points), tuple(echoes),
        last_fermata=model.hymnal and not brief.loop,
    )  # fmt: skip


def _empty_canvas(times: Array, compass: Ints, voices: int | None, model: Model) -> Canvas:
    """Every voice free throughout, with the template's ranges if it has enough voices."""
    count = voices or max(len(compass), 2)
    usual = compass if len(compass) >= min(count, 4) else model.tables["compasses"]
    pitch, attack = np.full((2, len(times), count), FREE, dtype=np.int16)
    grades = np.zeros(pitch.shape, GRADES)
    canvas = Canvas(pitch, attack, grades, times, usual[choose_voices(len(usual), count)])
    usual_grades(canvas, model, pitch == FREE)
    return canvas


def _echo(sections: Sequence[Section], edges: list[int], index: int, bar_cells: int) -> Echo:
    """What a section takes from an earlier one: all of a repeat, and half of a variant."""
    section, start = sections[index], edges[index]
    if section in sections[:index]:
        return Echo(edges[sections.index(section)], start, section.bars * bar_cells)
    for source, earlier in enumerate(sections[:index]):
        if earlier.letter == section.letter:
            return Echo(edges[source], start, min(earlier.bars, section.bars) // 2 * bar_cells)
    return Echo(start, start, 0)


def _other_goal(canvas: Canvas, final: int) -> int:
    """The fifth, or in the Phrygian mode the fourth."""
    return (final + (5 if is_phrygian(canvas, 0, final) else 7)) % 12


def _imitate(
    canvas: Canvas, start: int, stop: int, final: int, turn: int, model: Model
) -> list[Point]:
    """The points of imitation of one section. Each letter brings the voices in in its own order."""
    count = max((stop - start) // _POINT_CELLS, 1)
    edges, points = np.linspace(start, stop, count + 1).astype(np.int64).tolist(), []
    order = list(range(canvas.voices))[:: 1 if turn % 2 else -1]
    order[:2] = order[:2][:: -1 if turn // 2 % 2 else 1]
    for index, (begin, end) in enumerate(pairwise(edges)):
        pitch = canvas.central(canvas.voices - 1 if index else order[0], final)
        position = int(canvas.times["position"][start]) + BEAT * (index > 0)
        span = range(begin, end + _SUBJECT_CELLS * (end < stop))
        points.append(
            plan_point(canvas, span, pitch, _SUBJECT_CELLS, position, () if index else order)
        )
    section = canvas.part(slice(start, stop))
    spare = section.pitch == FREE
    for entry in (entry for point in points for entry in point.entries):
        spare[entry.cell - start : entry.cell - start + _SUBJECT_CELLS, entry.voice] = False
    breathe(section, spare, int(model.tables["phrase_cells"]))
    canvas.pitch[start:stop], canvas.attack[start:stop] = section.pitch, section.attack
    return [point for point in points if point.entries]


def looped(plan: Plan) -> Plan:
    """The plan run on into its own opening, so that the join obeys the rules too."""
    length = len(plan.canvas)
    cells = min(_LOOP_CELLS, length // 2)
    rows = np.arange(length + cells) % length
    canvas, firm = plan.canvas.part(rows), plan.firm.part(rows)
    for each in (canvas, firm):
        each.attack[length][each.pitch[length] != REST] = ATTACK
    frame = replace(plan.clock.score, partial=True)
    echoes = (Echo(0, length, cells), *plan.echoes)
    return replace(
        plan, clock=plan.clock._replace(score=frame), canvas=canvas, firm=firm, echoes=echoes
    )
