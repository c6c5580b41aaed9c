"""A study's report: working it out, and writing it as HTML, CSV and JSON."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from contrafact.study import comments
from contrafact.study.answers import Answers
from contrafact.study.choice_findings import add_choice_findings
from contrafact.study.comments import Codes
from contrafact.study.findings import Findings
from contrafact.study.presenting import PAGE_NAME, report_html, summary
from contrafact.study.rating_findings import add_rating_findings
from contrafact.study.sections import SECTIONS
from contrafact.study.sheets import csv_bytes
from contrafact.support.errors import RequestError, WriteError
from contrafact.support.files import check_writable, write_atomically

_MOST_GROUPS = 50
_CODING_SHEETS = "coding-*.csv"


def analyse_answers(answers: Answers, codes: Codes | None = None) -> Findings:
    """Every table that the answers allow, with tallies of the comments that have been coded."""
    findings = Findings(answers)
    if (groups := answers.rows["group"].nunique()) > _MOST_GROUPS:
        raise RequestError(f"That makes {groups} groups of listeners. Group by something else.")
    findings.add("listeners", answers.listeners)
    findings.add("stimuli", answers.stimuli)
    if len(answers.rows) or answers.means is not None:
        (add_rating_findings if answers.design == "cat" else add_choice_findings)(findings)
    if written := comments.comments_of(answers):
        findings.add("comments", written)
        findings.add("topics", comments.tallies(written, codes or Codes()))
        coded = {name for name, _, _ in (codes or Codes()).given}
        if waiting := sum(comment["id"] not in coded for comment in written):
            findings.explain(
                "topics",
                f"Comments not coded: {waiting} of {len(written)}. Fill in topic and tone in the "
                "report folder’s coding sheets, and run the report again.",
            )
    return findings


def document(findings: Findings) -> dict[str, Any]:
    """The report as values that JSON can hold."""
    answers = findings.answers
    tables = {
        name: json.loads(findings.table(name).to_json(orient="records", double_precision=15))
        for name in findings.rows
    }
    about = {"title": answers.title, "design": answers.design, "simulated": answers.simulated}
    return about | {"summary": summary(findings), "too_few": findings.gaps, **tables}


def check_report_paths(paths: Iterable[Path], *, force: bool, keep: Sequence[Path] = ()) -> None:
    """Refuse, before any work is done, what `write_report` should not write.

    The files in `keep` are the report's inputs, which even `force` does not replace.
    """
    for path in paths:
        if _is_folder(path):
            if path.is_file():
                raise WriteError(f"{path} is a file. Name a folder, or end it in .html or .csv.")
            targets = [path / name for name in _folder_names()]
        elif path.suffix.lower() in (".html", ".csv"):
            targets = [path]
        else:
            raise WriteError(f"Cannot write {path}. End it in .html or .csv, or name a folder.")
        for target in targets:
            if any(target.resolve() == source.resolve() for source in keep):
                raise WriteError(f"{target} is what the report reads. Write the report elsewhere.")
            check_writable(target, force=force)


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not path.suffix


def _folder_names() -> list[str]:
    tables = {section.table for design in SECTIONS.values() for section in design}
    return [
        PAGE_NAME,
        *(f"{name}.csv" for name in sorted({"answers", "listeners", "stimuli", *tables})),
    ]


def coding_sheets(paths: Iterable[Path]) -> list[Path]:
    """The coding sheets that earlier reports left in these folders."""
    return [sheet for path in paths for sheet in sorted(path.glob(_CODING_SHEETS))]


def write_report(findings: Findings, path: Path, codes: Codes | None = None) -> None:
    """Write the page (`.html`), the answers (`.csv`), or a folder with those and every table.

    Coding sheets hold the researcher's work and are never rewritten: new comments get a new one.
    """
    if not _is_folder(path):
        page = path.suffix.lower() == ".html"
        data = report_html(findings).encode() if page else csv_bytes(findings.answers.tidy())
        return write_atomically(path, data)
    write_report(findings, path / PAGE_NAME)
    write_report(findings, path / "answers.csv")
    for name in findings.rows:
        write_atomically(path / f"{name}.csv", csv_bytes(findings.table(name)))
    _remove_stale_tables(findings, path)
    listed = (codes or Codes()).listed | comments.read_codes(coding_sheets([path])).listed
    sheet = comments.coding_sheet(findings.rows.get("comments", []), listed)
    if len(sheet):
        number = len(coding_sheets([path])) + 1
        while (target := path / _CODING_SHEETS.replace("*", str(number))).exists():
            number += 1
        write_atomically(target, csv_bytes(findings.labelled(sheet)), force=False)


def _remove_stale_tables(findings: Findings, folder: Path) -> None:
    """A table from an earlier run that this one has no figures for would mislead."""
    for section in SECTIONS[findings.answers.design]:
        if section.table not in findings.rows:
            (folder / f"{section.table}.csv").unlink(missing_ok=True)
