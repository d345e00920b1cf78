from xml.etree import ElementTree

import pytest

from casebayes.model import build_model, load_model, template_names


def test_list(run):
    assert [entry["template"] for entry in run("model", "list", "--format", "json").json["templates"]] == [
        "lone-actor",
        "vehicle-attack",
        "targeted-violence",
        "stalking",
    ]
    assert "campus" in run("model", "list").out


def test_show_lists_what_a_report_may_say(run, examples):
    shown = run("model", "show", "vehicle-attack").out
    assert all(word in shown for word in ("illustrative", "task:get_vehicle", "a8", "1A=0.95", "concealing"))
    assert "illustrative" not in run("model", "show", examples / "worked.toml").out


def test_show_as_json_is_the_whole_model(run):
    assert build_model(run("model", "show", "lone-actor", "--format", "json").json) == load_model(
        "lone-actor"
    )


@pytest.mark.parametrize("name", template_names())
def test_a_new_file_stands_alone_and_passes_the_check(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert run("model", "new", name).status == 0
    assert load_model(tmp_path / f"{name}.toml") == load_model(name)
    assert run("model", "check", f"{name}.toml").out.startswith("No faults")


@pytest.mark.parametrize(("command", "file"), [("new", "ours.toml"), ("graph", "ours.dot")])
def test_a_file_is_replaced_only_when_asked(run, tmp_path, command, file):
    ours = tmp_path / file
    ours.write_text("our work")
    refused = run("model", command, "lone-actor", "--out", ours)
    assert (refused.status, ours.read_text()) == (2, "our work")
    assert "--force" in refused.err
    assert run("model", command, "lone-actor", "--out", ours, "--force").status == 0
    assert "Radicalised" in ours.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new", "lone-actr"], "did you mean 'lone-actor'?"),
        (["new", "lone-actor", "--out", "missing/ours.toml"], "Cannot write"),
        (["graph", "lone-actor", "--out", "graph.png"], ".svg, .dot or .gv"),
        (["check", "absent.toml"], "no model file 'absent.toml'"),
    ],
)
def test_bad_arguments_name_their_cause(run, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    finished = run("model", *arguments)
    assert (finished.status, list(tmp_path.iterdir())) == (2, [])
    assert cause in finished.err


def test_graph_leaves_out_the_drop_out_state_unless_asked(run):
    def words(*options):
        return "".join(ElementTree.fromstring(run("model", "graph", "lone-actor", *options).out).itertext())

    assert "Radicalised" in words()
    assert words("--dropout") != words()


def test_check_lists_every_fault(run, examples, tmp_path):
    faulty = tmp_path / "faulty.toml"
    text = (examples / "worked.toml").read_text()
    faulty.write_text(text.replace("pace =", "pase =").replace("signals.calls", "signals.postcode"))
    finished = run("model", "check", faulty, "--format", "json")
    assert (finished.status, finished.json["valid"]) == (2, False)
    assert [fault["key"] for fault in finished.json["faults"]] == ["regimes.fast.pase", "signals.postcode"]
    assert "did you mean 'pace'?" in run("model", "check", faulty).err


def test_check_refuses_tasks_too_entangled_to_sum_over(run, tmp_path):
    lines = ['format = 1\nname = "Knot"\nperiod_days = 7\ndefault_credibility = 1\nstates.only.prior = 1']
    for one in range(40):
        lines.append(f"tasks.t{one}.active.default = 0.5")
        lines += [
            f'signals.s{one}_{other} = {{ kind = "binary", tasks = ["t{one}", "t{other}"], '
            "given = { on = 0.5, off = 0.1 } }"
            for other in range(one)
        ]
    (knot := tmp_path / "knot.toml").write_text("\n".join(lines))
    finished = run("model", "check", knot)
    assert finished.status == 2
    assert "tasks" in finished.err
