"""Reports on simulated listeners, and on CSV files as people save them."""

import base64
import csv
import json
from dataclasses import replace

import lxml.html
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import contrafact as cf
from contrafact.study.importing import read_answers, read_attributes
from contrafact.study.manifest import Stimulus, Study
from contrafact.study.report import analyse_answers
from contrafact.study.sheets import csv_bytes
from contrafact.study.simulation import simulate

from helpers import lines_of, run

RATINGS = """listener,stimulus,source,category,judged,style,comment
1,1,Chopin,Chopin mazurka,Chopin mazurka,6.5,
1,2,Model A,Computer-based,Human other,2,"odd bass; très, très odd"
2,1,Chopin,Chopin mazurka,Computer-based,5,=1+1
2,2,Model A,Computer-based,Computer-based,NA,3-4
"""


def design_of(design):
    """Real pieces and two programs', eight of each. Only `leaps` tells them apart."""
    rng = np.random.default_rng(0)
    stimuli = [
        Stimulus(
            id=f"s{8 * kind + index + 1:02}",
            role="main",
            source=source,
            category="computer" if kind else "style",
            seconds=20,
            trial=f"round-{index}" if design == "original" else "",
            attributes={"leaps": rng.normal(10 * bool(kind)), "noise": rng.normal()},
        )
        for kind, source in enumerate(["Real", "$A_<i>", "B"])
        for index in range(8)
    ]
    texts = dict.fromkeys(("id", "made_by", "title", "genre", "consent", "instructions"), "x")
    return Study(design=design, stimuli=stimuli, sound_checks={"check-2": 2}, **texts)


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_planted_effect_is_recovered_and_an_absent_one_is_not_found():
    found = analyse_answers(simulate(design_of("cat"), 24, 2, seed=1)).rows
    style = [row for row in found["contrasts"] if row["rating"] == "style"]
    assert [row["low"] < 2 * (row["against"] == "Real") < row["high"] for row in style] == [
        True
    ] * 3
    assert [row["p_holm"] < 0.001 for row in style] == [False, True, True]
    assert found["concordance"][0]["p"] < 0.001
    assert found["distinguishing"][0]["better_than_chance"] >= 20
    assert found["correlations"][0]["median_rho"] > 0.3
    assert [row["term"] for row in found["coefficients"]] == ["(intercept)", "leaps"]
    assert found["coefficients"][1]["coefficient"] == approx(-0.2, abs=0.05)
    null = analyse_answers(simulate(design_of("cat"), 24, 0, seed=1)).rows
    assert null["anova"][0]["p"] > 0.05
    assert null["distinguishing"][0]["better_than_chance"] <= 3


def test_order_drift_and_bias_planted_in_the_rows_are_found():
    answers = simulate(design_of("cat"), 40, 0, seed=2)
    before = analyse_answers(answers).rows
    assert (
        min(row["p"] for row in before["order"] + before["drift"] + before["question_order"]) > 0.01
    )
    rows = answers.rows.copy()
    previous = rows.groupby("listener")["source"].shift()
    rows.loc[(previous == "Real") & (rows["source"] == "B"), ["judged", "correct"]] = "style", 0
    rows["style"] += 0.05 * rows["position"] + rows["question_order"].str.startswith("style")
    found = analyse_answers(replace(answers, rows=rows)).rows
    order = found["order"][1]
    assert order["after_computer"] == ((previous == "$A_<i>") & (rows["source"] == "B")).sum()
    assert (order["wrong_after_style_percent"], order["p"] < 0.001) == (100, True)
    assert found["drift"][0]["mean"] == approx(0.5, abs=0.12)
    assert found["question_order"][0]["p"] < 0.001
    real = rows[rows["source"] == "Real"]
    taken = real["judged"] == "computer"
    expected = stats.ttest_ind(real["style"][taken], real["style"][~taken])
    assert (found["bias"][0]["t"], found["bias"][0]["df"]) == approx(
        (expected.statistic, expected.df)
    )


def test_originals_are_found_above_chance_only_with_an_effect():
    study = design_of("original")
    strong = analyse_answers(simulate(study, 30, 2, seed=3)).rows
    assert strong["identification"][0]["low_percent"] > 70
    rates = [simulate(study, 10, 0, seed).rows["correct"].mean() for seed in range(12)]
    assert np.mean(rates) == approx(1 / 3, abs=0.06)
    assert sum(row["right"] + row["wrong"] for row in strong["confidence"]) == 240
    assert sum(row["percent"] for row in strong["choices"]) == approx(100)
    assert strong["places"][0]["p"] > 0.01


@pytest.mark.parametrize("design", ["cat", "original"])
def test_simulated_answers_are_labelled_everywhere_and_survive_csv(tmp_path, design):
    (tmp_path / "study.json").write_text(design_of(design).model_dump_json())
    run("study", "simulate", tmp_path, "-o", tmp_path / "a.csv", "--seed", 4, "--listeners", 12)
    result = run("study", "report", tmp_path / "a.csv", "-o", tmp_path / "report")
    assert result.out.startswith("SIMULATED")
    for table in (tmp_path / "report").glob("*.csv"):
        assert {row["simulated"] for row in rows_in(table)} <= {"1", "True"}, table
    page = lxml.html.parse(tmp_path / "report" / "report.html")
    assert all("simulated" in heading.text_content() for heading in page.iter("h1", "h2"))
    plots = [base64.b64decode(source.partition(",")[2]) for source in page.xpath("//img/@src")]
    assert len(plots) >= 2
    assert all(b"Simulated listeners" in plot for plot in plots)
    assert not page.xpath("//i")
    direct = analyse_answers(simulate(design_of(design), 12, 1.5, seed=4))
    again = analyse_answers(read_answers(tmp_path / "report" / "answers.csv"))
    for name in direct.rows.keys() - {"listeners", "stimuli"}:
        pd.testing.assert_frame_equal(direct.table(name), again.table(name))


def test_simulated_listeners_are_not_mixed_with_others_and_some_can_be_left_out(tmp_path):
    rows = simulate(design_of("cat"), 6, 1, seed=1).rows
    rows.loc[24:, "simulated"] = 0
    rows["heard_before"] = rows["stimulus"] == "s01"
    (tmp_path / "a.csv").write_bytes(csv_bytes(rows[:-1]))
    choices = "--exclude", "simulated-002", "--finished-only", "--unfamiliar-only"
    report = json.loads(run("study", "report", tmp_path / "a.csv", "--json", *choices).out)
    assert [row["listener"][-1] for row in report["listeners"]] == ["3", "4", "5"]
    assert (report["simulated"], len(report["means"]), len(report["summary"])) == (False, 23, 5)


def test_too_few_answers_give_sentences_and_no_tests(tmp_path):
    (tmp_path / "a.csv").write_text(RATINGS, encoding="utf-8")
    report = json.loads(run("study", "report", tmp_path / "a.csv", "--json").out)
    tests = {"anova", "concordance", "agreement", "distinguishing", "power", "bias", "regression"}
    assert tests <= report["too_few"].keys()
    assert not tests & report.keys()
    assert [row["p"] for row in report["scores"]] == [None, None]


@pytest.mark.parametrize(
    "saved",
    [
        RATINGS.encode("utf-16"),
        (
            "Results, spring\r\n\r\n" + RATINGS.replace("\n", "\r\n") + "Total,,,,,13.5,\r\n"
        ).encode(),
        RATINGS.replace("listener", "Judge ID").replace("style,", "Rating (1-7),").encode(),
        RATINGS.replace("2,2,Model A", "2.0, 2 ,model  a").encode(),
        RATINGS.replace(",", ";")
        .replace("très;", "très,")
        .replace("6.5", "6,5")
        .encode("utf-8-sig"),
    ],
)
def test_ratings_read_the_same_however_they_were_saved(tmp_path, saved):
    (tmp_path / "clean.csv").write_text(RATINGS, encoding="utf-8")
    (tmp_path / "saved.csv").write_bytes(saved)
    clean = read_answers(tmp_path / "clean.csv").rows
    assert clean["style"].tolist() == approx([6.5, 2, 5, np.nan], nan_ok=True)
    assert clean["correct"].tolist() == [1, 0, 0, 1]
    pd.testing.assert_frame_equal(read_answers(tmp_path / "saved.csv").rows, clean)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("6.5", "65", "line 2: style '65' is outside 1 to 7"),
        ("6.5", "good", "line 2: style 'good' is not a number"),
        ("6.5,", "6,5,x", "line 2: there are more cells"),
        ("2,1,Chopin", "1,1,Chopin", "line 4: line 2 has the same listener and stimulus"),
        ("2,1,Chopin", "2,1,Liszt", "line 4: stimulus 1 has the source 'Liszt'"),
        ("Human other", "Liszt", "line 3: judged 'Liszt' is a second name"),
        ("category", "kind", "Add a column category"),
        ("source", "from", "no row of the expected headings"),
    ],
)
def test_a_faulty_table_is_refused_at_its_line(tmp_path, old, new, message):
    (tmp_path / "a.csv").write_text(RATINGS.replace(old, new), encoding="utf-8")
    with pytest.raises(cf.ContrafactError, match=message):
        read_answers(tmp_path / "a.csv")


def test_attributes_come_as_numbers_or_are_measured_from_scores(tmp_path):
    cf.write(lines_of("C4 G4 C5 C4"), tmp_path / "one.musicxml")
    (tmp_path / "a.csv").write_text("stimulus,score\n1,one.musicxml\n")
    (tmp_path / "b.csv").write_text("Stimulus;Tempo (bpm)\n1;92,5\n")
    assert read_attributes(tmp_path / "a.csv")["1"]["intervallic_leaps"] == 3
    assert read_attributes(tmp_path / "b.csv") == {"1": {"tempo": 92.5}}


@pytest.mark.parametrize("text", ["=1+1", "+1", " -x", "@a", "\t=1", "3-4", "Mar 3", "007", "'tis"])
def test_a_comment_that_a_spreadsheet_would_convert_is_marked_as_text(text):
    data = csv_bytes(pd.DataFrame({"comment": [text, "bar 3 is odd"], "t": [-1.5, 2]}))
    assert data.decode("utf-8-sig") == f'"comment","t"\n"\'{text}",-1.5\n"bar 3 is odd",2.0\n'


def test_coded_comments_are_tallied_and_no_input_is_ever_overwritten(tmp_path):
    source, folder = tmp_path / "answers.csv", tmp_path / "report"
    source.write_text(RATINGS, encoding="utf-8")
    assert "what the report reads" in run("study", "report", source, "-o", tmp_path, "--force").err
    run("study", "report", source, "-o", folder)
    ids = {row["comment"][:4]: row["id"] for row in rows_in(folder / "coding-1.csv")}
    coded = f"id;topic;tone\n{ids['odd ']};Harmony;negative\n{ids['odd ']};pitch range;-\n"
    coded += "".join(f"{ids[text]};;\n" for text in ("'=1+", "'3-4"))
    (folder / "coding-1.csv").write_text(coded)
    source.write_text(RATINGS + "3,1,Chopin,Chopin mazurka,,7,lovely\n", encoding="utf-8")
    assert "--force" in run("study", "report", source, "-o", folder).err
    report = json.loads(run("study", "report", source, "-o", folder, "--force", "--json").out)
    (tally,) = report["topics"]
    assert [tally[key] for key in ("source", "points", "harmony", "pitch_range", "melody")] == [
        "Model A",
        2,
        1,
        1,
        0,
    ]
    assert "3 of 4" in report["too_few"]["topics"][0]
    assert (folder / "coding-1.csv").read_text() == coded
    assert [row["comment"] for row in rows_in(folder / "coding-2.csv")] == ["lovely"]
