"""A learned model is not marked illustrative, so whatever would have said that must state its record."""

import polars as pl
import pytest

import casebayes
from casebayes.learning.example import END
from casebayes.model.editing import edit_text

pytestmark = pytest.mark.slow


@pytest.fixture
def files(log, learned, tmp_path):
    source, model = tmp_path / "log.csv", tmp_path / "failed.toml"
    log.filter(pl.col("case") == log["case"][0]).write_csv(source)
    model.write_text(edit_text(learned.to_toml(), {("learned", "verdict"): "failed"}), encoding="utf-8")
    return source, model


def test_a_model_that_failed_says_so_in_every_summary_and_footer(files):
    assessment = casebayes.assess(*files, as_of=END)
    explanation = assessment.explain(assessment.cases[0])
    assert "has not passed a check" in explanation.summary()
    assert "failed its check" in assessment.summary()
    for result in (assessment, explanation, casebayes.landscape(assessment)):
        assert "failed its check" in result.to_document().footer.lower()


@pytest.mark.parametrize("command", ["assess", "landscape"])
def test_so_does_each_row_of_a_file(files, run, tmp_path, command):
    done = run(command, files[0], "--model", files[1], "--as-of", END, "--out", tmp_path / "out.csv")
    assert "Do not base a decision" in done.out
    assert all("failed its check" in one.lower() for one in pl.read_csv(tmp_path / "out.csv")["model_status"])


def test_so_does_model_check(files, run):
    assert "it failed" in run("model", "check", files[1]).out
    assert "it failed" in run("model", "check", files[1], "--format", "json").json["provenance"]
