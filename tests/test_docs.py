"""The manual's examples: each page's `sh` and `python` blocks run in order, in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from contrafact.corpus.built_in import BUILT_IN

from helpers import ROOT, needs_data, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOWNLOADED = [name for name, style in BUILT_IN.items() if style.commit]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_HERE_DOCUMENT = r"[^\n]*<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n.*?^\1\n"
_COMMAND = re.compile(rf"{_HERE_DOCUMENT}|(?:[^\n]*\\\n)*[^\n]*\n", re.MULTILINE | re.DOTALL)
#: A block with one of these keeps state from line to line, so one shell runs all of it.
_SCRIPT = re.compile(r"^(for |while |if |cd |export |\w+=)", re.MULTILINE)
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"|#.*")


def examples(page):
    """The (language, line number, code) of a page's blocks. The README's shell lines install."""
    text = page.read_text(encoding="utf-8")
    languages = ("python",) if page.name == "README.md" else ("sh", "python")
    return [
        (block[1], text.count("\n", 0, block.start(2)), block[2])
        for block in _BLOCK.finditer(text)
        if block[1] in languages
    ]


def run_shell(code):
    """Plain `contrafact` commands run in this process, which is much quicker, and others in sh."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in [code] if _SCRIPT.search(code) else [m[0] for m in _COMMAND.finditer(code)]:
        plain = not re.search(r"[|&;<>*$`]", _QUOTED.sub("", command)) and not _SCRIPT.search(code)
        if command.startswith("contrafact ") and plain:
            result = run(*shlex.split(command.replace("\\\n", ""), comments=True)[1:])
            assert result.code == 0, f"{command}{result.err}"
        else:
            subprocess.run(["sh", "-ec", command], check=True, env=os.environ | {"PATH": path})


def case_of(page):
    code = "".join(code for _, _, code in examples(page))
    marks = [needs_data] if any(name in code for name in DOWNLOADED) else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", [case_of(page) for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, line, code in examples(page):
        if language == "sh":
            run_shell(code)
        else:
            exec(compile("\n" * line + code, page, "exec"), namespace)


def test_a_failing_example_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_shell("cat > a.txt <<'END'\ncontrafact nonsense\nEND\ncontrafact \\\n  --version # Fine\n")
    assert Path("a.txt").read_text() == "contrafact nonsense\n"
    with pytest.raises(AssertionError, match="nonsense"):
        run_shell("contrafact nonsense\n")
    with pytest.raises(subprocess.CalledProcessError):
        run_shell("test -e missing\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = _BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
