"""The result of an evaluation, as one table and as JSON."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from contrafact.evaluation.judges import Verdict
from contrafact.evaluation.trial import MethodReport

type _Cell = Callable[[MethodReport], str | None]


@dataclass(frozen=True)
class Evaluation:
    """A report for each method, on the same templates. `bars` is None if they were whole pieces."""

    style: str
    bars: int | None
    voices: int | None
    seed: int
    works: int
    methods: tuple[MethodReport, ...]

    def __getitem__(self, method: str) -> MethodReport:
        return {report.method: report for report in self.methods}[method]

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        reports = tuple(replace(report, pairs=()) for report in self.methods)
        document = asdict(replace(self, methods=reports))
        for report in document["methods"]:
            del report["pairs"]
            if report["ngram_judge"]:
                del report["ngram_judge"]["giveaways"]
            if judge := report["summary_judge"]:
                judge["giveaways"] = [giveaway._asdict() for giveaway in judge["giveaways"]]
        return document

    def rows(self) -> list[list[str]]:
        """A row for each measure that was taken, with the composer's own figure in brackets."""
        rows = [(label, [cell(report) for report in self.methods]) for label, cell in _measures()]
        return [[label, *(cell or "-" for cell in cells)] for label, cells in rows if any(cells)]

    def __repr__(self) -> str:
        methods = ", ".join(report.method for report in self.methods)
        return f"<Evaluation of {methods} on {self.style}>"


def _share(value: float | None) -> str | None:
    return None if value is None else f"{value:.0%}"


def _auc(verdict: Verdict | None) -> str | None:
    return f"{verdict.auc:.2f}, {verdict.low:.2f}-{verdict.high:.2f}" if verdict else None


def _control(verdict: Verdict | None) -> str | None:
    return f"{verdict.control:.2f}" if verdict else None


def _beside(section: str, form: str, read: Callable[[Any], float]) -> _Cell:
    def cell(report: MethodReport) -> str | None:
        ours, composers = getattr(report, section), getattr(report, f"composer_{section}")
        return f"{read(ours):{form}} ({read(composers):{form}})" if ours else None

    return cell


def _rate(name: str) -> _Cell:
    """Left out where neither side has any, as with complete chords in two voices."""
    cell = _beside("counterpoint", ".1%", lambda c: c.rates[name])

    def occurs(report: MethodReport) -> bool:
        sides = report.counterpoint, report.composer_counterpoint
        return any(side and side.rates[name] for side in sides)

    return lambda report: cell(report) if occurs(report) else None


def _measures() -> Iterator[tuple[str, _Cell]]:
    yield "Templates that gave a piece", lambda r: f"{r.finished:.0%} of {r.templates}"
    yield "Pieces with a notice", lambda r: _share(r.loosened)
    yield "Median CPU seconds", lambda r: f"{r.median_seconds:.2f}"
    yield "Summary judge: AUC, 95% interval", lambda r: _auc(r.summary_judge)
    yield "  real against real", lambda r: _control(r.summary_judge)
    yield "N-gram judge: AUC, 95% interval", lambda r: _auc(r.ngram_judge)
    yield "  real against real", lambda r: _control(r.ngram_judge)
    yield "Notes shared with the template", lambda r: _share(r.template_notes)
    yield "Melody shared with the template", lambda r: _share(r.template_melody)
    yield "Notes shared by two seeds", lambda r: _share(r.seeds_shared_notes)
    yield "Overlap, mean", _beside("copying", ".2f", lambda c: c.overlap_mean)
    yield "Overlap, 95th percentile", _beside("copying", ".2f", lambda c: c.overlap_95th)
    yield "Windows past the composer's 95th", _beside("copying", ".1%", lambda c: c.windows_past)
    yield "  of melody or voices", _beside("copying", ".1%", lambda c: c.line_windows_past)
    yield "Longest quotation, mean notes", _beside("copying", ".1f", lambda c: c.quotation_mean)
    yield "Pieces within the guard", _beside("copying", ".0%", lambda c: c.passes_guard)
    yield "Endings on the right final", lambda r: _share(r.right_final)
    yield "Hard faults per 100 slices", _beside("counterpoint", ".2f", lambda c: c.hard_faults)
    yield "Parallels per 100 slices", _beside("counterpoint", ".3f", lambda c: c.parallels)
    yield "Later entries that imitate", lambda r: _share(r.entries.imitating) if r.entries else None
    yield (
        "Subjects from the template",
        lambda r: _share(r.entries.template_subject) if r.entries else None,
    )
    for name in ("suspensions", "steps", "leaps", "complete chords"):
        yield name.capitalize(), _rate(name)
