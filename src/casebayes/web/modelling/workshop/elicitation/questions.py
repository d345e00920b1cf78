"""What a modeller is asked about each part of a model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from casebayes.model.schema import DEFAULT
from casebayes.model.tomlfile import Key
from casebayes.web.modelling.workshop.elicitation.answers import Group, Kind, Question
from casebayes.web.modelling.workshop.elicitation.partial_model import PartialModel

_WEIGHTS = {
    "prior": ("the stages of new cases", "cases"),
    "stays": ("the lengths of stays", "stays"),
    "next": ("where people go next", "moves"),
    "tasks": ("what people do at each stage", "periods"),
    "signals": ("what gets reported", "reports"),
    "concealable": ("what can be hidden", "chances to hide"),
    "regimes": ("the mix of kinds of person", "cases"),
    "pace": ("the pace of each kind", "stays"),
}
_OTHER_STAGES = "A stage left blank takes the figure for any other stage."


def _sure(partial: PartialModel, key: Key, sort: str, label: str = "How sure are you?") -> Question:
    usual = "As for the model as a whole" if partial.get("weights", sort) else "Not stated: taken as exact"
    return Question(key, "sure", label, counted_in=_WEIGHTS[sort][1], unanswered=usual)


def _model_sure(sort: str, label: str = "How sure are you?") -> Question:
    return _sure(PartialModel({}), ("weights", sort), sort, label)


def _alone(*questions: Question) -> Group:
    return Group("", questions)


def _row(legend: str, key: Key, labels: Mapping[str, str], hint: str = "", kind: Kind = "share") -> Group:
    return Group(legend, [Question((*key, name), kind, label) for name, label in labels.items()], hint, key)


def _stages(partial: PartialModel) -> dict[str, str]:
    return partial.labels("states") | {DEFAULT: "Any other stage"}


def _period(partial: PartialModel) -> str:
    days = str(partial.get("period_days"))
    return {"1": "day", "7": "week"}.get(days, f"period of {days} days")


def _wording(*key: str) -> Group:
    return Group(
        "Name and source",
        [
            Question((*key, "label"), "text", "What is it called?"),
            Question((*key, "description"), "prose", "How would you explain it to an analyst?"),
            Question((*key, "source"), "prose", "Where did these numbers come from?", "For the model card."),
        ],
    )


def _about(partial: PartialModel) -> Iterator[Group]:
    yield _alone(
        Question(("name",), "text", "What is the model’s title?"),
        Question(("description",), "prose", "What is it for?"),
        Question(("source",), "prose", "Where did its numbers come from?", "A part can give its own source."),
        Question(
            ("illustrative",),
            "tick",
            "The numbers are only illustrative",
            "Every result says so. Untick this only once they have been tested on your own cases.",
        ),
        Question(("period_days",), "whole", "How many days make one period?", "Chances are per period."),
        Question(("watch_days",), "whole", "After how many days does a watch lapse?", "90 if left blank."),
    )
    yield Group(
        "How sure are you, as a rule?",
        [_model_sure(sort, f"About {about}") for sort, (about, _) in _WEIGHTS.items()],
        "This sets the interval on each risk, and how far a fit may move a number. A part can differ.",
    )


def _priors(section: str, legend: str, sort: str) -> Callable[[PartialModel], Iterator[Group]]:
    def ask(partial: PartialModel) -> Iterator[Group]:
        if labels := partial.labels(section):
            shares = [Question((section, name, "prior"), "share", label) for name, label in labels.items()]
            yield Group(legend, shares, key=(section,))
            yield _alone(_model_sure(sort))

    return ask


def _state(partial: PartialModel, name: str) -> Iterator[Group]:
    key, label = ("states", name), partial.label("states", name)
    onward = partial.labels("states")
    if name not in partial.table(*key, "next"):
        del onward[name]
    legend = f"Of 100 people who leave ‘{label}’, how many go on to each stage?"
    yield _row(legend, (*key, "next"), onward, "Leave all blank if nobody ever leaves it.")
    yield _alone(
        _sure(partial, (*key, "next_weight"), "next", "How sure are you of where they go?"),
        Question((*key, "stay_days"), "number", "For how many days does a person stay, on average?"),
        _sure(partial, (*key, "stay_weight"), "stays", "How sure are you of that stay?"),
        Question(
            (*key, "phases"),
            "whole",
            "How regular are the stays?",
            "1, or blank: as likely to end on any day. 4: most are within half of the average.",
        ),
    )
    yield Group(
        "What sort of stage is it?",
        [
            Question((*key, "dropout"), "tick", "It is dropping out: leave it off the graph"),
            Question((*key, "incident"), "tick", "It is an incident: always known, and counted in the risk"),
            Question(
                (*key, "harm"), "number", "If an incident, how harmful?", "In a policy’s units of cost."
            ),
        ],
    )
    yield _wording(*key)


def _task(partial: PartialModel, name: str) -> Iterator[Group]:
    legend = f"Of 100 people at each stage, how many are doing this in any one {_period(partial)}?"
    yield _row(legend, ("tasks", name, "active"), _stages(partial), _OTHER_STAGES)
    yield _alone(_sure(partial, ("tasks", name, "weight"), "tasks"))
    yield _wording("tasks", name)


def _given(partial: PartialModel, name: str, conditions: Mapping[str, str], hint: str) -> Iterator[Group]:
    key, kind = ("signals", name, "given"), partial.get("signals", name, "kind")
    if kind == "count":
        legend = f"How many would be seen, on average, in a fully watched {_period(partial)}?"
        yield _row(legend, key, conditions, hint, "number")
    elif kind not in ("category", "measure"):
        yield _row("Of 100 people checked, for how many would the answer be yes?", key, conditions, hint)
    elif kind == "measure":
        yield Group("What would be measured?", [], hint)
        for condition, label in conditions.items():
            terms = {"mean": "On average", "sd": "Give or take (one standard deviation)"}
            yield _row(label, (*key, condition), terms, kind="number")
    else:
        yield Group("Of 100 people, how many would be reported at each level?", [], hint)
        levels = list(enumerate(partial.names("signals", name, "levels")))
        for condition, label in conditions.items():
            shares = [Question((*key, condition, at), "share", level) for at, level in levels]
            yield Group(label, shares, key=(*key, condition))


def _levels(partial: PartialModel, *key: str) -> Iterator[Group]:
    levels, lookup = partial.names(*key, "levels"), (*key, "lookup")
    rows, columns = partial.names(*lookup, "rows"), partial.names(*lookup, "columns")
    hint = "With commas between. Save to be asked about a new one."
    yield _alone(Question((*key, "levels"), "names", "Which levels can be reported?", hint))
    values = [*levels, *rows, *columns]
    yield Group("What does each mean?", [Question((*key, "wording", one), "text", one) for one in values])
    if rows and all(isinstance(partial.get(*lookup, "table", at), list) for at in range(len(rows))):
        yield Group("Which level does each pair of answers give?", [])
        for at, row in enumerate(rows):
            cells: Key = (*lookup, "table", at)
            choices = {level: level for level in levels}
            asked = [Question((*cells, to), "one", one, choices=choices) for to, one in enumerate(columns)]
            yield Group(row, asked, key=cells)


def _signal(partial: PartialModel, name: str) -> Iterator[Group]:
    key = ("signals", name)
    by_task = bool(partial.get(*key, "tasks")) or "on" in partial.table(*key, "given")
    if by_task:
        tasks = partial.labels("tasks")
        yield _alone(Question((*key, "tasks"), "some", "Which tasks can set it off?", choices=tasks))
        yield from _given(partial, name, {"on": "If doing one of them", "off": "If doing none"}, "")
    else:
        yield from _given(partial, name, _stages(partial), _OTHER_STAGES)
    yield _alone(_sure(partial, (*key, "weight"), "signals"))
    if by_task:
        hidden = "Of 100 times that a person tries to hide it, how many times does that work?"
        yield _alone(
            Question((*key, "concealable"), "share", hidden),
            _sure(partial, (*key, "concealable_weight"), "concealable", "How sure are you of that?"),
        )
    if partial.get(*key, "kind") == "category":
        yield from _levels(partial, *key)
    if partial.get(*key, "kind") == "count":
        hint = "The dispersion: the smaller, the burstier. Blank if they come steadily."
        yield _alone(Question((*key, "dispersion"), "number", "Do they come in bursts?", hint))
    yield _alone(
        Question(
            (*key, "once_per_days"),
            "whole",
            "Within how many days should a repeat count only once?",
            "For standing facts. Leave it blank for events.",
        ),
        Question((*key, "questionnaire"), "text", "Which questionnaire is it part of, if any?"),
    )
    yield _wording(*key)


def _regime(partial: PartialModel, name: str) -> Iterator[Group]:
    key = ("regimes", name)
    yield _alone(
        Question((*key, "pace"), "number", "How many times faster than usual do they move?", "1 if blank."),
        _sure(partial, (*key, "pace_weight"), "pace", "How sure are you of that pace?"),
        Question((*key, "conceals"), "tick", "They hide what can be hidden"),
    )
    yield _wording(*key)
    if tasks := partial.labels("tasks"):
        legend = f"Of 100 such people at each stage, how many do each task in any one {_period(partial)}?"
        yield Group(legend, [], "Answer only where they differ from other people.")
        for task, label in tasks.items():
            yield _row(label, (*key, "active", task), _stages(partial))
        yield _alone(_sure(partial, (*key, "weight"), "tasks", "How sure are you of those differences?"))


def _grades(partial: PartialModel) -> Iterator[Group]:
    ungraded = "Of 100 reports with no grade, how many reflect what happened?"
    yield _alone(Question(("default_credibility",), "share", ungraded))
    if grades := {grade: grade for grade in partial.table("grades")}:
        legend = "Of 100 reports with each grade, how many reflect what happened?"
        yield _row(legend, ("grades",), grades, "Clear a box to remove its grade.")


@dataclass(frozen=True)
class Section:
    """A tab of the editor: the questions about it as a whole, and those about each of its parts."""

    title: str
    noun: str = ""
    intro: str = ""
    whole: Callable[[PartialModel], Iterator[Group]] = lambda _: iter(())
    part: Callable[[PartialModel, str], Iterator[Group]] | None = None


SECTIONS = {
    "about": Section("About", whole=_about),
    "states": Section(
        "Stages",
        "stage",
        "Where a person can be on the path, from dropping out to an incident.",
        _priors("states", "Of 100 newly opened cases, how many are at each stage?", "prior"),
        _state,
    ),
    "tasks": Section("Tasks", "task", "What people do at each stage, seen or not.", part=_task),
    "signals": Section("Signals", "signal", "What can be reported: conduct, never traits.", part=_signal),
    "regimes": Section(
        "Regimes",
        "regime",
        "Hidden kinds of person, such as those who move fast or conceal. With none, everyone is alike.",
        _priors("regimes", "Of 100 cases, how many are of each kind?", "regimes"),
        _regime,
    ),
    "grades": Section("Grades", "grade", "How far a report is believed.", _grades),
}
