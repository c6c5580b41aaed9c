"""The attributes with which Collins et al. (2016, section 4.3.5) explain listeners' ratings.

The paper gives names but no formulas. `COLLINS` lists those that follow its first author's
definitions for patterns; every other definition is ours, so the coefficients of the paper's
equation 15 do not apply to them. docs/analysis.md defines each.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

import numpy as np

from contrafact.analysis.features_lines import entropy
from contrafact.analysis.features_sounding import average
from contrafact.analysis.harman import Segments, harman
from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.keys import home_key
from contrafact.analysis.keyscape import Keyscape, keyscape
from contrafact.analysis.metric_weight import MetricWeights, score_weights
from contrafact.analysis.phrases import Phrase, find_phrases
from contrafact.score import Key, Notes, Score
from contrafact.score.lines import melody
from contrafact.support.arrays import Floats, run_starts
from contrafact.support.progress import track

COLLINS = (
    "pitch_centre",
    "small_intervals",
    "intervallic_leaps",
    "rhythmic_density",
    "rhythmic_variability",
)
_CLOSURE = {"perfect authentic": 2.0, "none": 0.0}
_OTHER_CLOSURE = 1.0
_REMEMBERED_REFERENCES = 256


def attributes(score: Score, reference: Sequence[Score] = ()) -> dict[str, float]:
    """Measure a score. The four that compare it with a `reference` set need one."""
    score.require_notes("analyse")
    harmony = analyse_harmony(score)
    key, last = home_key(score, harmony), find_phrases(score, harmony)[-1]
    analyses = harman(score.notes), keyscape(score), score_weights(score)
    return attributes_from(score, reference, key, last, *analyses)


def attributes_from(
    score: Score,
    reference: Sequence[Score],
    key: Key,
    last: Phrase,
    chords: Segments,
    keys: Keyscape,
    weights: MetricWeights,
) -> dict[str, float]:
    """The attributes, given the analyses that they rest on."""
    notes = _distinct(score.notes)
    top = np.maximum.reduceat(notes.step, np.flatnonzero(run_starts(notes.onset)))
    moves = np.abs(np.diff(top))
    first, final = notes.onset[[0, -1]] // score.resolution
    by_bar = _bar_entropies(score, weights)
    found = {
        "mean_pitch": notes.midi.mean(),
        "pitch_range": np.ptp(notes.midi),
        "small_intervals": (moves <= 1).sum(),
        "intervallic_leaps": (moves > 2).sum(),
        "chromatic": _chromatic(notes, key),
        "cadential": _CLOSURE.get(last.cadence, _OTHER_CLOSURE),
        "rhythmic_density": len(notes) / (final - first + 1),
        "rhythmic_variability": np.log(notes.duration).std(),
        "metric_syncopation": _syncopation(score),
        "mean_metric_weight_entropy": by_bar.mean(),
        "max_metric_weight_entropy": by_bar.max(),
        "keyscape_entropy": keys.entropy,
        "harman_fit": chords.score.sum() / chords.weight.sum(),
        "harman_chords_per_bar": len(chords.root) / max(score.bar_count, 1),
        "harman_entropy": entropy(np.bincount(12 * chords.quality + chords.root)),
    }
    others = [other for other in reference if len(other.notes)]
    if others:
        pooled = np.concatenate([_distinct(other.notes).midi for other in others])
        excess = found["pitch_range"] - fmean(np.ptp(other.notes.midi) for other in others)
        usual = fmean(map(_mean_entropy, track(others, "Measuring the reference", len(others))))
        found |= {
            "pitch_centre": abs(notes.midi.mean() - pooled.mean()),
            "signed_pitch_range": excess,
            "unsigned_pitch_range": abs(excess),
            "rel_metric_weight_entropy": abs(by_bar.mean() - usual),
        }
    return {name: float(value) + 0.0 for name, value in found.items()}


def _distinct(notes: Notes) -> Notes:
    """The notes, with the longest standing for those of one onset and pitch."""
    merged = notes.replace(part=0, voice=0)
    return merged[run_starts((merged.onset * 1024 + merged.midi)[::-1])[::-1]]


def _chromatic(notes: Notes, key: Key) -> int:
    """Notes outside the key's scale. A minor key owns its leading note."""
    scale = [*range(key.signature - 1, key.signature + 6)]
    if key.mode == "minor":
        scale.append(key.tonic + 5)
    return int((~np.isin(notes.fifths % 12, np.array(scale) % 12)).sum())


def _syncopation(score: Score) -> float:
    """The share of melody notes that are held over a stronger place than they began on."""
    tune = melody(score)
    held = np.zeros(len(tune), dtype=bool)
    for grid in (score.beats(), score.bars.start[score.bars.offset == 0]):
        following = np.append(grid, score.end)[np.searchsorted(grid, tune.onset)]
        held |= (following > tune.onset) & (following < tune.end)
    return average(held)


def _bar_entropies(score: Score, weights: MetricWeights) -> Floats:
    """The entropy, in bits, of the metric weights within each bar that has onsets."""
    bar = np.cumsum(run_starts(score.whole_bars().index_at(weights.onset))) - 1
    shares = weights.weight / np.maximum(np.bincount(bar, weights.weight), 1)[bar]
    terms = -shares * np.log2(np.where(shares > 0, shares, 1))
    return np.bincount(bar, terms).astype(np.float64)


@lru_cache(maxsize=_REMEMBERED_REFERENCES)
def _mean_entropy(score: Score) -> float:
    return float(_bar_entropies(score, score_weights(score)).mean())
