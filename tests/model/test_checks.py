import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebayes.errors import InputError
from casebayes.model import build_model, parse_model

SOUND = """
format = 1
name = "Small"
period_days = 7
default_credibility = 0.5
grades = { "1A" = 0.9 }
states.idle = { prior = 0.9, stay_days = 100, next = { busy = 1.0 } }
states.busy = { prior = 0.1, stay_days = 30, phases = 2, next = { idle = 0.8, attack = 0.2 } }
states.attack = { incident = true }
tasks.scout = { active = { default = 0.01, busy = 0.5 } }
signals.seen = { kind = "binary", tasks = ["scout"], given = { on = 0.5, off = 0.1 } }
signals.calls = { kind = "count", given = { default = 1, busy = 4 }, dispersion = 2 }
signals.hours = { kind = "measure", given = { default = { mean = 1, sd = 2 } } }
regimes.usual = { prior = 0.8 }
regimes.fast = { prior = 0.2, pace = 2, active.scout = { busy = 0.7 } }

[signals.mood]
kind = "category"
levels = ["calm", "angry"]
given = { default = [0.9, 0.1], busy = [0.4, 0.6] }
lookup = { rows = ["a1", "a2"], columns = ["v1"], table = [["calm"], ["angry"]], flagged = ["a1 v1"] }
wording = { a1 = "At ease", calm = "Calm" }
"""
GONE = object()


def edited(changes):
    data = tomllib.loads(SOUND)
    for key, value in changes.items():
        *parents, last = key.split(".") if isinstance(key, str) else key
        table = data
        for parent in parents:
            table = table[parent]
        if value is GONE:
            del table[last]
        else:
            table[last] = value
    return data


def faults(changes):
    with pytest.raises(InputError) as refusal:
        build_model(edited(changes))
    return [str(fault) for fault in refusal.value.faults]


BINARY = {"kind": "binary", "given": {"default": 0.5}}


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("format", 3, "format: is 3; expected 1 or 2"),
        ("format", True, "format: is true; expected a whole number"),
        ("default_credibility", GONE, "default_credibility: is required"),
        ("default_credibility", float("nan"), "default_credibility: is nan; expected a finite number"),
        ("name", "", "name: cannot be empty"),
        ("period_days", 0, "period_days: is 0; expected at least 1"),
        ("period_days", "7", "period_days: is '7'; expected a whole number"),
        ("watch_day", 9, "watch_day: unknown key; did you mean 'watch_days'?"),
        ("name", "a\x1b[2J", "name: is 'a\\x1b[2J'; expected text without control characters"),
        ("flags", {"stale_day": 3}, "flags.stale_day: unknown key; did you mean 'stale_days'?"),
        ("grades.1a", 0.5, "grades: '1A' and '1a' differ only in letter case"),
        ("grades. ", 0.5, 'grades." ": a grade needs a printable name'),
        ("states.idle.prior", 0.7, "states: the priors sum to 0.8; expected 1"),
        ("states.idle.prior", 90, "states.idle.prior: is 90; expected at most 1"),
        ("states.idle.stay_days", GONE, "states.idle.stay_days: is required"),
        ("states.idle.stay_days", float("inf"), "states.idle.stay_days: is inf; expected a finite number"),
        ("states.idle.phase", 2, "states.idle.phase: unknown key; did you mean 'phases'?"),
        ("states.idle.phases", 158, "states: has 161 phases in all; the limit is 160"),
        ("states.idle.next", {"bussy": 1}, "states.idle.next: unknown state 'bussy'; did you mean 'busy'?"),
        ("states.busy.next.idle", 0.79999, "states.busy.next: the probabilities sum to 0.99999; expected 1"),
        ("states.busy.next", {"idle": 1, "attack": 0}, "states.attack: is unreachable"),
        ("states.island", {"stay_days": 1, "next": {"island": 1}}, "states.island: is unreachable"),
        ("tasks.scout.active", {"idle": 0.1, "busy": 0.5}, "tasks.scout.active: has no entry for 'attack'"),
        ("tasks.scout.active.Idle", 0.1, "tasks.scout.active: unknown state 'Idle'; did you mean 'idle'?"),
        ("signals.Opened", BINARY, "signals: the name 'Opened' is a reserved word"),
        ("signals.task:scout", BINARY, "signals: the name 'task:scout' cannot hold"),
        ("signals.two words", BINARY, "signals: the name 'two words' cannot hold"),
        ("signals.SEEN", BINARY, "signals: 'seen' and 'SEEN' differ only"),
        ("signals.seen.kind", "flag", "signals.seen.kind: is 'flag'; expected 'binary', 'category'"),
        ("signals.seen.tasks", ["scot"], "signals.seen.tasks: unknown task 'scot'; did you mean 'scout'?"),
        ("signals.seen.tasks", ["scout", "scout"], "signals.seen.tasks: 'scout' is listed twice"),
        ("signals.seen.tasks", GONE, "signals.seen.tasks: is required where given is keyed by on and off"),
        ("signals.seen.given.off", GONE, "signals.seen.given: has 'on'; a signal with tasks needs"),
        ("signals.seen.given.on", 1.5, "signals.seen.given.on: is 1.5; expected a probability"),
        (
            "signals.seen.given.on",
            [0.5, 0.5],
            "signals.seen.given.on: for a binary signal, expected a number",
        ),
        ("signals.seen.dispersion", 2, "signals.seen.dispersion: applies only to a count signal"),
        ("signals.calls.concealable", 0.5, "signals.calls.concealable: applies only to a signal with tasks"),
        ("signals.calls.given.busy", -1, "signals.calls.given.busy: is -1; expected at least 0"),
        ("signals.hours.given.default.sd", 0, "signals.hours.given.default.sd: is 0; expected at least"),
        ("signals.hours.given.default.men", 0, "signals.hours.given.default.men: unknown key; did you mean"),
        ("signals.mood.levels", GONE, "signals.mood.levels: is required for a category signal"),
        ("signals.mood.given.busy", [1], "signals.mood.given.busy: has 1 probabilities for 2 levels"),
        ("signals.mood.given.busy", [0.5, 0.6], "signals.mood.given.busy: the probabilities sum to 1.1"),
        ("signals.mood.given.busy", [0.5, "x"], "signals.mood.given.busy[2]: is 'x'; expected a number"),
        ("signals.mood.lookup.table", [["calm"]], "signals.mood.lookup.table: has 1 rows; expected 2"),
        ("signals.mood.lookup.table", [["calm"], []], "signals.mood.lookup.table[2]: has 0 entries for 1"),
        ("signals.mood.lookup.table", [["calm"], ["angy"]], "signals.mood.lookup.table[2]: unknown level"),
        ("signals.mood.lookup.rows", ["a1", "calm"], "signals.mood.lookup: 'calm' is both an answer and"),
        ("signals.mood.lookup.rows", ["a1", "v1"], "signals.mood.lookup: 'v1' is listed twice"),
        ("signals.mood.lookup.flagged", ["a1 v2"], "signals.mood.lookup.flagged: unknown cell 'a1 v2'"),
        ("signals.mood.wording.a3", "?", "signals.mood.wording: unknown value 'a3'"),
        ("regimes.fast.prior", 0.3, "regimes: the priors sum to 1.1; expected 1"),
        ("regimes.fast.active.scot", {}, "regimes.fast.active: unknown task 'scot'; did you mean 'scout'?"),
        ("regimes.fast.active.scout.bsy", 0.1, "regimes.fast.active.scout: unknown state 'bsy'"),
    ],
)
def test_one_mistake_gives_one_fault_with_its_key(key, value, expected):
    (fault,) = faults({key: value})
    assert fault.startswith(expected)


def test_a_state_cannot_be_called_default():
    found = faults({"states.idle.prior": 0.5, "states.default": {"prior": 0.4}})
    assert found == ["states: the name 'default' is a reserved word; choose another"]


def test_faults_of_type_do_not_hide_faults_between_keys_even_in_one_table():
    changes = {"states.busy.phases": "two", "states.busy.next.idle": 0.1, "signals.seen.tasks": ["x", 3]}
    assert [fault.split(":")[0] for fault in faults(changes)] == [
        "signals.seen.tasks",
        "signals.seen.tasks[2]",
        "states.busy.next",
        "states.busy.phases",
    ]


def test_the_message_lists_more_than_the_usual_few_faults():
    with pytest.raises(InputError, match=r"(?s)m has 30 faults.*wrong_29"):
        build_model(edited({f"wrong_{n}": 1 for n in range(30)}), "m")


def test_a_file_of_nothing_but_faults_is_cut_short():
    with pytest.raises(InputError, match="200 faults or more"):
        build_model(edited({f"wrong_{n}": 1 for n in range(5000)}))


@pytest.mark.parametrize(
    ("section", "limit", "entry"),
    [
        ("states", 64, lambda size: {"prior": 1 / size}),
        ("regimes", 12, lambda size: {"prior": 1 / size}),
        ("tasks", 200, lambda size: {"active": {"default": 0.5}}),
        ("signals", 1000, lambda size: BINARY),
    ],
)
def test_limits_of_size(section, limit, entry):
    def sized(size):
        bare = edited({"tasks": GONE, "signals": GONE, "regimes": GONE})
        return bare | {section: {f"n{n}": entry(size) for n in range(size)}}

    assert len(getattr(build_model(sized(limit)), section)) == limit
    with pytest.raises(InputError, match=f"{section}: has {limit + 1:,} entries; the limit is {limit:,}"):
        build_model(sized(limit + 1))


@pytest.mark.parametrize(
    "changes",
    [
        {"states.attack.incident": False},
        {"signals": GONE},
        {"tasks": GONE, "signals.seen": GONE, "regimes": GONE},
        {"states.idle.next": {"idle": 0.5, "busy": 0.5, "attack": 0}},
        {"states.idle.prior": 0.5, "states.island": {"prior": 0.4}},
        {"states.idle.prior": 0.5, "states.attack.prior": 0.4},
        {"states.busy.next": {"idle": 0.333333, "busy": 0.333333, "attack": 0.333333}},
        {"states.attack.stay_days": 10, "states.attack.phases": 3},
        {"regimes.usual.prior": 1, "regimes.fast.prior": 0},
        {"regimes.fast.pace": 0, "regimes.fast.active.scout": {"default": 0}},
        {"signals.calls.given.default": 0, "signals.seen.given": {"on": 1, "off": 0}},
        {"default_credibility": 0, "watch_days": 0, "grades.Very reliable": 1},
    ],
)
def test_unusual_but_meaningful_models_load(changes):
    model = build_model(edited(changes))
    assert build_model(model.to_dict()) == model


def test_a_syntax_fault_names_its_line():
    with pytest.raises(InputError, match=r"m\.toml is not valid TOML.\n  line 4, column"):
        parse_model(SOUND.replace("period_days = 7", "period_days = 7 days"), "m.toml")


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("a = 1\nb = [1,", "end of document"),
        ('"x (at line 9)" = 1\n"x (at line 9)".y = 2\n', "line 2, column 22"),
        ("a = " + "[" * 100 + "]" * 100, "syntax"),
        ("a = " + "{ b = " * 900 + "1" + " }" * 900, "syntax"),
    ],
    ids=range(4),
)
def test_a_syntax_fault_has_its_place_whatever_the_text_says(text, where):
    with pytest.raises(InputError) as refused:
        parse_model(text)
    assert [fault.where for fault in refused.value.faults] == [where]


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 5000, "a = " + "9" * 5000, "#" * 2_000_001, "a." * 5000 + "a = 1"], ids=len
)
def test_extreme_text_is_refused(text):
    with pytest.raises(InputError, match=r"not valid TOML|than the limit"):
        parse_model(text)


def keys_in(value, key=()):
    entries = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for part, inner in entries:
        yield (*key, part)
        yield from keys_in(inner, (*key, part))


ODD_VALUES = [None, True, -1, 0, 10**400, float("nan"), "", "idle", [], [[]], ["idle"], {}, {"idle": {}}]


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(list(keys_in(edited({})))), st.sampled_from(ODD_VALUES), max_size=3))
def test_any_damage_gives_a_model_or_faults_and_leaves_the_input_alone(changes):
    deepest_first = sorted(changes, key=len, reverse=True)
    data = edited({key: changes[key] for key in deepest_first})
    before = repr(data)
    try:
        outcome = build_model(data).states
    except InputError as error:
        outcome = error.faults
    assert outcome
    assert repr(data) == before
