from importlib.resources import files

import pytest

from casebayes import load_model, load_policy
from casebayes.model import template_names
from tests.reporting.reading import AWKWARD, flowing, pdf_text

EXAMPLE = [
    files("casebayes") / "examples" / "caseload.csv",
    "--model",
    "vehicle-attack",
    "--as-of",
    "2026-06-30",
]


@pytest.fixture
def allocate(run, examples):
    inputs = ["--model", examples / "worked.toml", "--policy", examples / "worked.policy.toml"]
    return lambda *more: run("allocate", examples / "worked.csv", *inputs, "--as-of", "2026-06-30", *more)


def test_the_terminal_names_the_cases_for_the_panel(allocate):
    shown = allocate("--forbid", "fresh=support:Declined: twice")
    assert shown.status == 0
    assert "overridden Thin evidence, override contradicted Routine review" in flowing(shown.out)
    assert "fresh Forbid support Declined: twice" in flowing(shown.out)


@pytest.mark.parametrize("ending", ["json", "csv", "xlsx"])
def test_last_weeks_output_serves_as_the_previous_plan(allocate, tmp_path, ending):
    last = tmp_path / f"last.{ending}"
    if ending == "json":
        last.write_text(allocate("--format", "json").out)
    else:
        allocate("--out", last)
    plan = allocate("--previous", last, "--budget", "analyst_hours=46", "--format", "json").json
    assert plan["changes"] == [{"case": "after-incident", "before": "routine_review", "after": "support"}]


def test_an_adopted_plan_prints_with_its_dissent_and_inputs(allocate, tmp_path):
    out = tmp_path / "plan.pdf"
    assert allocate("--adopted-by", "S. Okafor", "--dissent", AWKWARD, "--out", out).status == 0
    text = flowing(pdf_text(out.read_bytes()))
    for part in ("Adopted by S. Okafor", AWKWARD, "39 of 40", "preparing to attack ×0.15"):
        assert part in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pin", "fresh=support"], "expected CASE=OPTION:REASON"),
        (["--budget", "analyst_hours"], "expected RESOURCE=AMOUNT"),
        (["--pin", "fresh=investigate:x", "--pin", "judged=investigate:y"], "field_teams: 2 needed"),
        (["--dissent", "x"], "--adopted-by"),
        (["--adopted-by", "x"], "needs a record"),
        (["--previous", "missing.json"], "Cannot read missing.json"),
        (["--model", "lone-actor"], "once for each reports file"),
    ],
)
def test_bad_arguments(allocate, arguments, message):
    finished = allocate(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


def test_a_case_with_no_result_is_named_and_sets_the_status(run, tmp_path):
    reports = tmp_path / "reports.csv"
    rows = ["odd,2026-06-01,override,immune,1", "odd,2026-06-02,task:voice_intent,yes,1"]
    rows += ["odd,2026-06-02,task:voice_intent,no,1", "fine,2026-06-01,opened,,"]
    reports.write_text("\n".join(["case,date,signal,value,credibility", *rows]))
    common = [reports, "--model", "lone-actor", "--policy", "lone-actor", "--format", "json"]
    plan = run("allocate", *common)
    assert (plan.status, plan.json["cases"][0]["option"], plan.json["panel"]) == (1, None, ["odd", "fine"])
    survey = run("landscape", *common)
    assert (survey.status, survey.json["no_result"], survey.json["cases"]) == (1, ["odd"], 1)
    advice = run("advise", *common, "--case", "odd")
    assert (advice.status, set(advice.json)) == (1, {"case", "error"})


def test_two_models_and_areas_in_one_landscape(run, tmp_path):
    other, areas, out = tmp_path / "other.csv", tmp_path / "areas.csv", tmp_path / "landscape.html"
    other.write_text("case,date,signal,value\nWren,2026-06-01,intimidation,yes\n")
    areas.write_text("Case;Area\nWren;<b>North\nAlder;<b>north\nBirch;South\n")
    more = [other, "--model", "targeted-violence", "--areas", areas, "--out", out, "--format", "json"]
    found = run("landscape", *EXAMPLE, *more).json
    assert [(area["name"], area["cases"]) for area in found["by_area"]][:2] == [("<b>North", 2), ("South", 1)]
    assert len(found["by_model"]) == 2
    assert "Cases are treated as independent" in out.read_text()
    assert "<b>North" not in out.read_text()


def test_a_caseload_with_nothing_open(run, tmp_path):
    reports = tmp_path / "reports.csv"
    reports.write_text("case,date,signal,value\na,2020-01-01,opened,\na,2020-02-01,closed,\n")
    common = [reports, "--model", "lone-actor", "--policy", "lone-actor"]
    assert "The plan for 0 cases" in run("allocate", *common).out
    assert "Among 0 open cases" in run("landscape", *common, "--inflow", 1).out


def test_advice_as_a_page(run, tmp_path):
    out = tmp_path / "advice.html"
    finished = run("advise", *EXAMPLE, "--policy", "vehicle-attack", "--case", "Alder", "--out", out)
    assert "favour “Investigation”" in finished.out
    assert "What each answer would do" in out.read_text()


@pytest.mark.parametrize("template", template_names())
def test_each_template_has_a_policy_that_counts_harm_to_the_harmless(run, tmp_path, template):
    out, model = tmp_path / "policy.toml", load_model(template)
    assert run("policy", "new", template, "--out", out).status == 0
    assert run("policy", "check", out, "--model", template, "--format", "json").json["valid"]
    policy = load_policy(out)
    harmless = [state.dropout for state in model.states.values()].index(True)
    intrusions = [option.intrusion_by_state(model) for option in policy.options.values()]
    assert all(by_state[harmless] == max(by_state) > 0 for by_state in intrusions[1:])
    assert (policy.illustrative, max(intrusions[0])) == (True, 0)
    assert run("policy", "new", template, "--out", out).status == 2


def test_check_lists_every_fault_with_its_key(run, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(
        "format = 1\nhorizon_days = 0\n[resources]\nhours = 1\n[options.a]\ncosts = 1\nuses = { hour = 1 }\n"
        "intrusion = { imune = 1 }\nrates.immune = { attack = 2 }\nrates.trained = 3\n"
        '[enquiries.b]\nsignal = "motive"\ncredibility = 2\n'
    )
    finished = run("policy", "check", policy, "--model", "lone-actor", "--format", "json")
    assert finished.status == 2
    assert {fault["key"] for fault in finished.json["faults"]} == {
        "horizon_days",
        *(f"options.a.{key}" for key in ("costs", "uses", "intrusion", "rates.immune", "rates.trained")),
        *(f"enquiries.b.{key}" for key in ("signal", "credibility")),
    }
