from datetime import date, timedelta
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import casebayes
from casebayes import InputError
from casebayes.learning.example import END
from casebayes.learning.kinds import named
from casebayes.model import build_model, parse_model
from casebayes.reporting.cautions import provenance

pytestmark = pytest.mark.slow


def keys_of(result):
    return {block.key for block in result.to_document().blocks}


def risks(log, model, **more):
    return casebayes.assess(log, model, as_of=END, **more).to_polars().sort("case")["risk"].to_numpy()


def first_cases(log, count):
    return log.filter(pl.col("case").is_in(log["case"].unique(maintain_order=True)[:count].implode()))


def test_it_finds_the_risks_of_the_model_that_made_the_log(log, learned):
    truth = parse_model((files("casebayes") / "examples" / "log-source.toml").read_text(encoding="utf-8"))
    own, true = risks(log, learned.model), risks(log, truth)
    assert spearmanr(own, true).statistic > 0.9
    assert own.mean() == pytest.approx(true.mean(), rel=0.25)
    assert learned.record.verdict == "better"
    worth = {kind.signal: kind.times for kind in learned.kinds}
    assert worth["threat_to_staff"] > worth["verbal_abuse"] > worth["missed_appointment"]
    rates = learned.model.by_state(learned.model.signals["assault"].given)
    assert rates == sorted(rates)


def test_the_command_writes_a_model_that_every_other_command_applies_to_the_same_log(log, run, tmp_path):
    source, out = tmp_path / "log.csv", tmp_path / "ours.toml"
    own = first_cases(log, 150)
    own.rename({"signal": "Kind"}).write_csv(source, separator=";")
    incidents = ("--incident", "assault", "--incident", "Damage to property")
    incidents += ("--red-flag", "threat to staff")
    done = run("learn", source, *incidents, "--out", out, "--report", tmp_path / "r.html", "--format", "json")
    assert done.status == 0
    assert 0.6 < done.json["check"]["model"]["auc"] < 1
    assert 0.5 < done.json["check"]["count"]["auc"] < 1
    assert set(casebayes.load_model(out).incident_events) == {"assault", "damage_to_property"}
    assert out.read_text().startswith("#")
    assert casebayes.load_model(out).signals["threat_to_staff"].red_flag

    common = (source, "--model", out, "--as-of", END)
    assessed = run("assess", *common, "--interval", "--format", "json").json
    assert len(assessed["cases"]) == 150
    assert all(0 < case["risk"] < 1 for case in assessed["cases"])
    assert not assessed["illustrative"]
    assert "150 cases" in assessed["provenance"]
    case = own["case"][0]
    explained = run("explain", *common, "--case", case, "--format", "json").json
    assert len(explained["reports"]) == (own["case"] == case).sum()
    for printed in (run("assess", *common), run("model", "card", out), run("model", "describe", out)):
        assert "150 cases" in " ".join(printed.out.split())
        assert "illustrative" not in printed.out.lower()
    assert run("compare", source, "--model", out, "--model", out, "--as-given").status == 2


def test_nothing_recorded_after_the_as_of_date_has_any_part(log):
    own = first_cases(log, 100).with_columns(recorded=pl.col("date") + timedelta(40))
    day = date(2025, 6, 30)
    cut = casebayes.learn(own.filter(pl.col("recorded") <= day), "Assault", as_of=day).model
    whole = casebayes.learn(own, "Assault", as_of=day).model
    assert whole.learned.records == (own["recorded"] <= day).sum()
    assert risks(own, whole) == pytest.approx(risks(own, cut), rel=1e-9)


def test_the_check_never_sees_the_stretch_that_it_is_judged_on(log, learned):
    later = pl.col("date") > date.fromisoformat(learned.record.checked_from)
    relabelled = (
        pl.when(later & (pl.col("signal") == "Verbal abuse")).then(pl.lit("Assault")).otherwise("signal")
    )
    other = casebayes.learn(log.with_columns(signal=relabelled), "Assault")
    assert other.check.model.signals["assault"].given == learned.check.model.signals["assault"].given
    assert other.record.drifted
    assert other.record.expected_over_observed < 0.5
    assert "drifted" in keys_of(other)
    assert "drifted" not in keys_of(learned)


def test_a_model_of_an_incident_that_nothing_foretells_says_that_it_failed(log):
    found = casebayes.learn(log, "Missed appointment")
    assert found.record.verdict == "failed"
    assert "failed" in keys_of(found)
    assert provenance(found.model)[0].title == "Failed its check"


@pytest.mark.parametrize("short", [True, False])
def test_with_too_little_to_check_it_says_so_and_still_writes_the_model(log, short):
    own = log.filter(pl.col("date") > date(2026, 2, 1)) if short else first_cases(log, 25)
    found = casebayes.learn(own, "Assault")
    assert found.record.verdict == "too_few"
    assert "too_few" in keys_of(found)
    assert (found.to_dict()["check"]["model"]["auc"] is None) == short
    assert (risks(own, parse_model(found.to_toml())) > 0).all()


def test_the_record_survives_rewording_but_not_a_changed_number(learned):
    keys = learned.model.to_dict()
    keys["signals"]["assault"] |= {"label": "Attack on staff", "red_flag": True}
    assert provenance(build_model(keys)) == provenance(learned.model)
    keys["states"]["low"]["stay_days"] += 1
    assert provenance(build_model(keys))[0].title == "Changed since its check"


def test_grades_openings_circumstances_and_the_units_own_spellings_are_read(log):
    random, own = np.random.default_rng(0), first_cases(log, 200)
    words = {
        "Assault": "Incident",
        "Threat to staff": "Threat, verbal (staff)",
        "Verbal abuse": "Beleidigung über Telefon",
    }
    own = own.with_columns(pl.col("signal").replace(words), value=pl.lit(None, pl.String))
    own = own.with_columns(grade=pl.Series(random.choice(["1A", "b2", "Confirmed", ""], len(own))))
    own = own.with_columns(
        signal=pl.when(pl.int_range(pl.len()) % 9 == 0)
        .then(pl.col("signal").str.to_uppercase())
        .otherwise("signal")
    )
    cases, spell = own["case"].unique(maintain_order=True), []
    for case in cases[:100]:
        spell += [
            (case, date(2024, 1, 1), "circumstance:Evicted", "start", ""),
            (case, date(2024, 7, 1), "circumstance:Evicted", "stop", ""),
        ]
        spell += [
            (case, date(2024, 1, 1) + timedelta(int(days)), "Incident", None, "")
            for days in random.integers(30, 180, 1)
        ]
    spell += [
        (cases[0], date(2026, 5, 1), "circumstance:custody", "start", "1A"),
        (cases[1], date(2026, 1, 1), "closed", None, ""),
    ]
    own = pl.concat([own, pl.DataFrame(spell, own.schema, orient="row")])

    found = casebayes.learn(own, ["incident", "Threat, verbal (staff)"])
    model = found.model
    assert len(model.signals) == 6
    assert len(model.incident_events) == 2
    assert model.circumstances["evicted"].incidents > 1.5
    assert model.circumstances["custody"].restrains
    held = casebayes.assess(own, model, as_of=END)[cases[0]]
    assert held.risk < held.risk_at_large / 5


def test_a_template_keeps_its_stages_and_gains_the_logs_kinds(log):
    own = first_cases(log, 120).with_columns(pl.col("signal").replace({"Threat to staff": "threat_made"}))
    template, found = (
        casebayes.load_model("targeted-violence"),
        casebayes.learn(own, "Assault", template="targeted-violence"),
    )
    model = found.model
    assert list(model.states) == list(template.states)
    assert set(template.signals) < set(model.signals)
    assert model.signals["threat_made"].complete
    assert model.signals["threat_made"].red_flag == template.signals["threat_made"].red_flag
    assert not model.illustrative
    assert found.check.auc > 0.65
    assert len(risks(own, parse_model(found.to_toml()))) == 120


def test_the_check_is_audited_by_group_and_the_groups_change_nothing(log, learned):
    cases = log["case"].unique(maintain_order=True)
    groups = pl.DataFrame(
        {"case": cases, "group": ["north", "south"] * (len(cases) // 2) + ["north"] * (len(cases) % 2)}
    )
    found = casebayes.learn(log, "Assault", groups=groups)
    assert set(found.audit.groups) == {"north", "south"}
    assert found.audit.people == found.check.cases
    assert found.to_toml() == learned.to_toml()
    with pytest.raises(InputError, match="more than one group"):
        casebayes.learn(log, "Assault", groups=pl.concat([groups, groups.with_columns(group=pl.lit("east"))]))


def test_what_cannot_be_learned_from_is_refused_with_its_cause(log):
    def refusal(own, incident="Assault", **more):
        with pytest.raises(InputError) as raised:
            casebayes.learn(own, incident, **more)
        return raised.value

    assert refusal(log, "Asault").faults[0].parameter == "incident"
    assert "protected" in str(
        refusal(log.with_columns(pl.col("signal").replace({"Verbal abuse": "Attends mosque"})))
    )
    numbered = pl.concat_str("signal", pl.int_range(pl.len()), separator=" ")
    assert "free text" in str(refusal(log.with_columns(signal=numbered)))
    assert "already open" in str(refusal(log.sort("date").unique("case", keep="first")))
    assert "already open" in str(refusal(log, as_of="2001-01-01"))
    assert "rename" in str(
        refusal(log.with_columns(pl.col("signal").replace({"Verbal abuse": "Task: visit"})))
    )
    assert refusal(log, red_flags="Treat to staff").faults[0].parameter == "red_flags"
    assert refusal(log, []).faults[0].parameter == "incident"


def test_names_are_distinct_and_never_capture_another_kinds_spelling():
    assert named(["Threat!", "threat", "Incident", "???", "Threat 2"]) == {
        "threat_3": "Threat!",
        "threat": "threat",
        "incident_2": "Incident",
        "kind": "???",
        "threat_2": "Threat 2",
    }


@pytest.mark.parametrize("day", [date(2025, 9, 1), date(2026, 7, 1)])
def test_a_log_that_was_imported_on_one_day_teaches_what_it_would_have_without_that(log, day):
    own = first_cases(log, 40)
    plain = casebayes.learn(own, "Assault")
    found = casebayes.learn(own.with_columns(recorded=pl.max_horizontal("date", pl.lit(day))), "Assault")
    assert (plain.imported, found.imported) == (None, day)
    assert found.record == plain.record
    assert "imported" in keys_of(found)


def test_withdrawn_rows_are_not_counted_and_odd_kinds_stay_text(log):
    odd = 'Said """no""" [bold]\\ <b>$x_{$ # twice\r\n[states.z]'
    own = first_cases(log, 30).with_columns(
        pl.col("signal").replace({"Verbal abuse": odd}),
        withdrawn=pl.when(pl.int_range(pl.len()) % 5 == 0).then("date"),
    )
    found = casebayes.learn(own, "Assault")
    assert sum(kind.records for kind in found.kinds) == found.record.records == own["withdrawn"].null_count()
    assert " ".join(odd.split()) in {one.label for one in parse_model(found.to_toml()).signals.values()}
    assert len(risks(own, found.model)) == own.filter(pl.col("withdrawn").is_null())["case"].n_unique()
    with pytest.raises(InputError, match="control characters"):
        casebayes.learn(own.with_columns(pl.col("signal").replace({odd: "Red \x1b[31m"})), "Assault")


def test_records_after_a_last_closing_are_counted_as_left_out(log):
    own, day = first_cases(log, 30).sort("date"), date(2025, 1, 1)
    closing = own.head(1).with_columns(date=pl.lit(day), signal=pl.lit("closed"))
    later = own.filter(pl.col("case") == own["case"][0], pl.col("date") > day)
    assert casebayes.learn(pl.concat([own, closing]), "Assault").left_out.outside_spells == len(later) > 0


def test_the_kinds_named_as_red_flags_raise_them_and_keep_the_check(log):
    own = first_cases(log, 25)
    model = casebayes.learn(own, "Assault", red_flags="Threat to staff").model
    assert [name for name, one in model.signals.items() if one.red_flag] == ["threat_to_staff"]
    assert model.learned.fingerprint == model.fingerprint()
    threat = pl.DataFrame({"case": ["new"], "date": [END], "signal": ["Threat to staff"]})
    raised = casebayes.assess(threat, model, as_of=END)["new"].red_flags
    assert [flag.signal for flag in raised] == ["threat_to_staff"]


def test_a_template_that_has_learned_from_the_same_cases_is_refused(log, learned, run, tmp_path):
    source, template, out = (tmp_path / name for name in ("log.csv", "first.toml", "second.toml"))
    log.write_csv(source)
    template.write_text(learned.to_toml(), encoding="utf-8")
    done = run("learn", source, "--incident", "Assault", "--template", template, "--out", out)
    assert (done.status, out.exists()) == (2, False)
    assert "already learned from these cases" in " ".join(done.err.split())
