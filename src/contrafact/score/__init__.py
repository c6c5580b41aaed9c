"""Immutable scores: exact time, spelled pitch, bars, markings, excerpts and slices."""

from contrafact.score.markings import Marking, Part
from contrafact.score.metre import Metre
from contrafact.score.model import Score
from contrafact.score.pitch import Key
from contrafact.score.tables import Bars, Notes

__all__ = ["Bars", "Key", "Marking", "Metre", "Notes", "Part", "Score"]
