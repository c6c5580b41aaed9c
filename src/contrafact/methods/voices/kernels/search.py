"""Particle search for the free notes of a plan.

All particles move through the cells together. Each is extended by every choice, weighted by the
note model, and the children are thinned; the survivors then pay for the rules that they break.
Costs are finite, so something always comes back.
"""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels import rules
from contrafact.methods.voices.kernels.canon import Canon, concord
from contrafact.methods.voices.kernels.features import pitch_rows, rhythm_slots
from contrafact.methods.voices.kernels.memory import listen, remember
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    FAR,
    FREE,
    HOLD,
    REST,
    Record,
    as_int,
    inner,
    kernel,
)
from contrafact.methods.voices.kernels.scoring import (
    Bias,
    Desk,
    Ear,
    favour_pitches,
    favour_rhythms,
    score_leaving,
    score_pitches,
)
from contrafact.methods.voices.kernels.texture import texture_slots
from contrafact.methods.voices.kernels.weights import normalise, sum_slots
from contrafact.sampling.particles import thin
from contrafact.support.arrays import Array, Floats, Ints

#: Children lighter than this share of their parent are not worth listing.
_NEGLIGIBLE = 1e-7


class Taste(NamedTuple):
    """What a search prefers.

    `habits[position, age, choice]` says whether the style ever holds, or leaves, such a note.
    `sharpness` is the inverse of a temperature. A planned pitch weighs on the notes before it by
    its probability to the power `heed`.
    """

    ear: Ear
    bias: Bias
    habits: Array
    spelling: Array
    costs: Floats
    sharpness: float
    heed: float


class Swarm(NamedTuple):
    """Room for a search. `lines` and `latest` have two halves, for parents and their children.

    The notes of all particles form a tree: `notes[i]` is the index of the note sung before, and
    its own cell, voice and pitch packed in one number. `latest` is each particle's last note.
    """

    lines: Array
    latest: Array
    shares: Floats
    notes: Array
    children: Floats
    choices: Ints
    kept: Ints
    favour: Array
    desk: Desk


@inner
def _adopt(lines: Array, latest: Array, side: int, child: int, parent: int) -> None:
    latest[1 - side, child] = latest[side, parent]
    for voice in range(lines.shape[2]):
        lines[1 - side, child, voice] = lines[side, parent, voice]


@inner
def _weigh_rhythms(
    cell: int, voice: int, plan: Array, time: Record, taste: Taste, swarm: Swarm, parents: Array
) -> int:
    """List each particle's children, holding and leaving its note; return how many there are."""
    mine, count = plan[voice], 0
    habits, ear, bias, desk = taste.habits, taste.ear, taste.bias, swarm.desk
    children, choices, shares = swarm.children, swarm.choices, swarm.shares
    odd = np.exp(-rules.cost_of(as_int(rules.ODD_RHYTHM), taste.costs))
    for parent in range(len(parents)):
        line = parents[parent, voice]
        age = min(cell - line.onset, FAR)
        holds, leaves = habits[time.position, age, HOLD], habits[time.position, age, ATTACK]
        stay, go = 1.0 * holds, 1.0 * leaves
        moves = REST < mine.pitch != line.pitch
        if mine.attack == ATTACK or line.pitch == REST or (moves and not (holds and leaves)):
            stay, go = 0.0, 1.0 if leaves or line.pitch == REST else odd
        elif mine.attack == HOLD and not moves:
            stay, go = 1.0 if holds else odd, 0.0
        elif holds and leaves:
            listed = rhythm_slots(parents[parent], voice, cell, plan, time, desk.rows)
            score, _ = score_leaving(parents[parent], voice, cell, plan, time, ear, desk, listed)
            odds = np.exp(taste.sharpness * score)
            stay, go = favour_rhythms(bias, desk, listed)
            stay, go = stay * (not moves) / (1 + odds), go * odds / (1 + odds)
        for choice, weight in enumerate((stay, go)):
            if weight > 0:
                children[count], choices[count] = shares[parent] * weight, parent * 128 + choice
                count += 1
    return count


@inner
def _weigh_pitches(
    voice: int, plan: Array, time: Record, taste: Taste, swarm: Swarm, parents: Array
) -> int:
    """List each particle's children, one for each pitch. A voice that holds has the choice 0."""
    mine, count = plan[voice], 0
    ear, bias, desk = taste.ear, taste.bias, swarm.desk
    children, choices, shares = swarm.children, swarm.choices, swarm.shares
    width = mine.high - mine.low + 1
    chances, favour = desk.scores[:width], swarm.favour[:width]
    heeded = len(parents) > 1 and taste.heed > 0 and mine.low <= mine.pitch <= mine.high
    for parent in range(len(parents)):
        waits = parents[parent, voice].pitch == FREE
        if waits and (mine.pitch == FREE or heeded):
            ends = pitch_rows(parents[parent], voice, plan, time, desk.rows)
            _, origins = score_pitches(parents[parent], voice, plan, time, ear, desk, ends)
            normalise(chances, taste.sharpness)
            if mine.pitch == FREE:
                favour_pitches(bias, desk, ends, mine.low, origins, favour)
                for choice in range(width):
                    if chances[choice] > _NEGLIGIBLE:
                        children[count] = shares[parent] * chances[choice] * np.exp(favour[choice])
                        choices[count] = parent * 128 + mine.low + choice
                        count += 1
                continue
        children[count], choices[count] = shares[parent], parent * 128 + mine.pitch * waits
        if waits and heeded:
            children[count] *= max(chances[mine.pitch - mine.low], _NEGLIGIBLE) ** taste.heed
        count += 1
    return count


@kernel
def search(
    plans: Array, times: Array, taste: Taste, canon: Canon, swarm: Swarm, uniforms: Floats
) -> tuple[int, int]:
    """Fill a plan, using three random numbers for each cell and voice.

    Returns the half of the swarm that holds the survivors, and how many there are.
    """
    lines, latest, shares, notes = swarm.lines, swarm.latest, swarm.shares, swarm.notes
    choices, kept, costs, spelling = swarm.choices, swarm.kept, taste.costs, taste.spelling
    voices, side, alive, sung = plans.shape[1], 0, 1, 0
    latest[0, 0], shares[0] = -1, 1.0
    for cell in range(len(plans)):
        plan, time = plans[cell], times[cell]
        for particle in range(alive):
            broken = rules.open_cell(lines[side, particle], cell, plan, time)
            if broken:
                shares[particle] *= np.exp(-rules.cost_of(broken, costs))
        # Every voice's rhythm, then the planned pitches, then the free ones. The top voice
        # chooses its pitch first, and then the others from the bass up.
        for stage in range(3):
            for turn in range(voices):
                voice = (turn - 1) % voices if stage else turn
                mine, parents = plan[voice], lines[side, :alive]
                if mine.pitch == REST or stage == (2 if mine.pitch > REST else 1):
                    continue
                if stage == 0:
                    count = _weigh_rhythms(cell, voice, plan, time, taste, swarm, parents)
                elif mine.attack == HOLD and mine.pitch == FREE and cell:
                    continue
                else:
                    count = _weigh_pitches(voice, plan, time, taste, swarm, parents)
                branches = count > alive
                if branches:
                    alive = thin(swarm.children, count, uniforms[cell, voice, stage], kept, shares)
                    for child in range(alive):
                        _adopt(lines, latest, side, child, choices[kept[child]] >> 7)
                    side = 1 - side
                else:
                    _rescale(swarm.children, shares, alive)
                for child in range(alive):
                    choice, broken = choices[kept[child] if branches else child] & 127, 0
                    if stage == 0 and choice == ATTACK:
                        rules.release(lines[side, child, voice], cell, time)
                    elif stage == 0:
                        broken = rules.hold(lines[side, child], voice, cell, time)
                    elif choice:
                        broken = rules.sing(lines[side, child], voice, choice, time, spelling)
                        remember(lines[side, child], voice, time)
                        notes[sung, 0] = latest[side, child]
                        notes[sung, 1] = (cell * voices + voice) * 128 + choice
                        latest[side, child], sung = sung, sung + 1
                    if broken:
                        shares[child] *= np.exp(-rules.cost_of(broken, costs))
        for particle in range(alive):
            listen(lines[side, particle], cell, time)
            if len(canon.starts):
                favour = concord(canon, cell, notes, latest[side, particle])
            else:
                listed = texture_slots(lines[side, particle], cell, time, swarm.desk.rows)
                favour = sum_slots(taste.bias.weights, swarm.desk.rows, listed)
            shares[particle] *= np.exp(favour)
    return side, alive


@inner
def _rescale(weights: Floats, shares: Floats, count: int) -> None:
    total = 0.0
    for index in range(count):
        total += weights[index]
    for index in range(count):
        shares[index] = weights[index] / total


@kernel
def trace(notes: Array, latest: Array, struck: Array) -> None:
    """Write each particle's pitches into `struck[particle, cell * voices + voice]`."""
    for particle in range(len(latest)):
        note = latest[particle]
        while note >= 0:
            struck[particle, notes[note, 1] >> 7] = notes[note, 1] & 127
            note = notes[note, 0]
