"""What a report is made from: tidy tables, whether from a study, a CSV file or a simulation."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from contrafact.study.manifest import HIGHEST_RATING, Design, Stimulus, Study, open_study
from contrafact.study.storage import Listener, read_sessions
from contrafact.support.errors import RequestError

type Row = dict[str, Any]
type Session = tuple[Listener, list[Row]]

ONE_GROUP = "all"
NO_GROUP = "not stated"
ATTRIBUTE_PREFIX = "attribute_"

_TIMING = ("seconds", "deciding_seconds", "plays")
COLUMNS: dict[Design, tuple[str, ...]] = {
    "cat": (
        *("listener", "group", "position", "stimulus", "source", "category", "judged", "correct"),
        *("style", "pleasure", "heard_before", "style_comment", "comment", "question_order"),
        *(*_TIMING, "simulated"),
    ),
    "original": (
        *("listener", "group", "position", "trial", "options", "order", "place", "stimulus"),
        *("chosen", "correct", "confidence", "heard_before", "comment", *_TIMING, "simulated"),
    ),
}
NUMERIC = frozenset(
    {"position", "correct", "style", "pleasure", "heard_before", "options", "confidence"}
    | {*_TIMING, "place", "simulated"}
)


@dataclass(frozen=True)
class Answers:
    """`rows` has a row for each listener and trial, with the design's `COLUMNS`.

    Missing numbers are NaN and missing text is empty. `means` is set, and `rows` empty, where only
    a mean for each stimulus and group is known. `attributes` maps stimuli to named numbers.
    `chance` is the chance of guessing a category. `listeners` and `stimuli` describe those.
    """

    title: str
    design: Design
    rows: pd.DataFrame
    chance: float = 1 / 3
    scale: tuple[float, float] = (1, HIGHEST_RATING)
    means: pd.DataFrame | None = None
    attributes: dict[str, dict[str, float]] = field(default_factory=dict)
    listeners: list[Row] = field(default_factory=list)
    stimuli: list[Row] = field(default_factory=list)
    notes: tuple[str, ...] = ()

    @property
    def simulated(self) -> bool:
        """Whether the answers are a program's, and not people's."""
        table = self.rows if self.means is None else self.means
        return bool((table["simulated"] == 1).any())

    def without(self, names: Collection[str], reason: str) -> Answers:
        """The answers less those of some listeners, with a note that says so."""
        if not names:
            return self
        return replace(
            self,
            rows=self.rows[~self.rows["listener"].isin(names)],
            listeners=[row for row in self.listeners if row["listener"] not in names],
            notes=(*self.notes, f"Listeners left out {reason}: {len(names)}."),
        )

    def selected(self, exclude: Collection[str] = (), *, finished_only: bool = False) -> Answers:
        """The answers to report. Simulated listeners are never mixed with people."""
        known = {row["listener"] for row in self.listeners}
        if unknown := set(exclude) - known:
            raise RequestError(f"There is no listener {min(unknown)!r}. listeners.csv names them.")
        kept = self.without(set(exclude), "on request")
        if finished_only:
            unfinished = {row["listener"] for row in kept.listeners if not row["finished"]}
            kept = kept.without(unfinished, "as unfinished")
        simulated = kept.rows["simulated"] == 1
        if not simulated.all():
            kept = kept.without(set(kept.rows["listener"][simulated]), "as simulated")
        return kept

    def unfamiliar(self) -> Answers:
        """The answers less those about music that the listener had heard before."""
        familiar = self.rows["heard_before"] == 1
        note = f"Answers left out because the music was familiar: {familiar.sum()}."
        return replace(self, rows=self.rows[~familiar], notes=(*self.notes, note))

    def tidy(self) -> pd.DataFrame:
        """The rows with their stimuli's attributes: all that a report needs."""
        rows = self.rows if self.means is None else self.means
        if self.design != "cat" or not self.attributes:
            return rows
        attributes = pd.DataFrame.from_dict(self.attributes, orient="index")
        return rows.join(attributes.add_prefix(ATTRIBUTE_PREFIX), on="stimulus")


def tidy_rows(design: Design, rows: list[Row] | dict[str, list[Any]]) -> pd.DataFrame:
    """Rows, or columns, as the table that `Answers.rows` describes."""
    table = pd.DataFrame(rows).reindex(columns=COLUMNS[design])
    for name in table:
        column = table[name]
        table[name] = (
            column.astype(float)
            if name in NUMERIC
            else column.astype(object).fillna("").astype(str)
        )
    if design == "cat":
        known = (table["judged"] != "") & (table["category"] != "")
        table["correct"] = (table["judged"] == table["category"]).astype(float).where(known)
    return table


def study_answers(folder: Path, group_by: str | None = None) -> Answers:
    """The answers to a study's main task so far, grouped by a background question."""
    study = open_study(folder)
    return answers_of(study, read_sessions(folder, study), group_by)


def answers_of(study: Study, sessions: list[Session], group_by: str | None = None) -> Answers:
    """Listeners' answers, page by page, as tables."""
    group_by = study.group_by if group_by is None else group_by
    names = [question.name for question in study.questions]
    if group_by and group_by not in names:
        asked = ", ".join(names) or "none"
        raise RequestError(f"The study has no background question {group_by!r}. It has: {asked}.")
    stimuli = {stimulus.id: stimulus for stimulus in study.stimuli}
    rows, listeners = [], []
    for listener, answers in sessions:
        pages = list(zip(listener.plan.pages, answers, strict=False))
        background: Row = next(
            (a["background"] for page, a in pages if page.kind == "background"), {}
        )
        shared = {
            "listener": f"{'simulated-' if listener.simulated else 'L'}{listener.number:03}",
            "group": (background.get(group_by, "").strip() or NO_GROUP) if group_by else ONE_GROUP,
            "question_order": " ".join(listener.plan.order),
            "simulated": listener.simulated,
        }
        trials = [(page, answer) for page, answer in pages if page.kind == "main"]
        for position, (page, answer) in enumerate(trials, 1):
            heard = _heard([stimuli[clip] for clip in page.clips], answer)
            rows.append(answer | shared | heard | {"position": position})
        about = {f"background_{name}": background.get(name, "") for name in names}
        listeners.append(shared | _progress(listener, answers) | {"answers": len(trials)} | about)
    main = study.in_role("main")
    return Answers(
        study.title,
        study.design,
        tidy_rows(study.design, rows),
        chance=1 / len(study.categories),
        attributes={each.id: each.attributes for each in main if each.attributes},
        listeners=listeners,
        stimuli=[_described(stimulus) for stimulus in main],
    )


def _heard(pieces: list[Stimulus], answer: Row) -> Row:
    piece = pieces[answer.get("choice", 0)]
    if "choice" not in answer:
        return {"stimulus": piece.id, "source": piece.source, "category": piece.category}
    return {
        "trial": piece.trial,
        "options": len(pieces),
        "order": " ".join(each.id for each in pieces),
        "place": answer["choice"] + 1,
        "stimulus": piece.id,
        "chosen": piece.source,
        "correct": piece.category == "style",
    }


def _progress(listener: Listener, answers: list[Row]) -> Row:
    finished = len(answers) == len(listener.plan.pages)
    return {
        "consented": datetime.fromtimestamp(listener.consented, UTC).isoformat(timespec="seconds"),
        "finished": finished,
        "code": listener.code if finished else "",
        "minutes": round(sum(answer["seconds"] for answer in answers) / 60, 2),
    }


def _described(stimulus: Stimulus) -> Row:
    shown = stimulus.model_dump(exclude={"id", "role", "attributes", "notices"})
    return {"stimulus": stimulus.id, **shown, "notices": " ".join(stimulus.notices)}
