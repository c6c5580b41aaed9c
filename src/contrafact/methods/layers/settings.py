"""The parameters of the search. They are the same for every style, and were set on the mazurkas."""

from typing import NamedTuple, Self


class SearchSettings(NamedTuple):
    """How many candidates a cell gets, where they come from, and how they are sampled and scored.

    `exemplar_share` is the share of candidates that start from a bar of the style, where the guide
    has a new idea. Of those, `quotation_share` transfer its pitches, and the rest are the model's
    variants of it. `development_share` is the share that transform the reference cell, where the
    guide derives one cell from another. All other candidates are samples of the model.
    `chromaticism` runs from -1 to 1, and is 0 for the guide's own.
    """

    candidate_count: int = 16
    beam_width: int = 3
    exemplar_share: float = 0.6
    quotation_share: float = 0.1
    development_share: float = 0.4
    temperature: float = 0.8
    min_probability: float = 0.02
    surprisal_weight: float = 1.0
    plan_temperature: float = 1.1
    chromaticism: float = 0.0

    def apply_adventure(self, adventure: float) -> Self:
        """Return the settings for an `adventure` from 0, the most typical choices, to 1."""
        factor = 2 ** (adventure - 0.5)
        return self._replace(
            temperature=self.temperature * factor,
            surprisal_weight=self.surprisal_weight / factor**2,
            plan_temperature=self.plan_temperature * factor,
            chromaticism=2 * adventure - 1,
        )


DEFAULT_SETTINGS = SearchSettings()
