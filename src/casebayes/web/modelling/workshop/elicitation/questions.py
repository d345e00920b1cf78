"""What a modeller is asked about each part of a model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from casebayes.model.names import spaced
from casebayes.model.schema import DEFAULT, MOST_PER_PERIOD
from casebayes.model.tomlfile import Key
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.question_form import Fieldset
from casebayes.web.modelling.workshop.elicitation.answers import Kind, Question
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
    "scales": ("how many events each kind has", "events"),
    "circumstances": ("the effects of circumstances", "cases"),
}
_MULTIPLIERS = "2 doubles it, 0.5 halves it, and blank leaves it alone."
_RECENT = "For flags, such as red flags. 30 if left blank."
_HARM_UNITS = "In a policy’s units of cost. 1 if blank."
_OTHER_STAGES = "A stage left blank takes the figure for any other stage."


def _sure(partial: PartialModel, key: Key, sort: str, label: str = "How sure are you?") -> Question:
    usual = "As for the model as a whole" if partial.get("weights", sort) else "Not stated: taken as exact"
    return Question(key, "sure", label, counted_in=_WEIGHTS[sort][1], unanswered=usual)


def _model_sure(sort: str, label: str = "How sure are you?") -> Question:
    return _sure(PartialModel({}), ("weights", sort), sort, label)


def _alone(*questions: Question) -> Fieldset[Question]:
    return Fieldset("", questions)


def _row(
    legend: str, key: Key, labels: Mapping[str, str], hint: str = "", kind: Kind = "share"
) -> Fieldset[Question]:
    return Fieldset(
        legend, [Question((*key, name), kind, label) for name, label in labels.items()], hint, key
    )


def _in_words(level: str) -> str:
    return sentence_case(spaced(level))


def _stages(partial: PartialModel) -> dict[str, str]:
    return partial.labels("states") | {DEFAULT: "Any other stage"}


def _period(partial: PartialModel) -> str:
    days = str(partial.get("period_days"))
    return {"1": "day", "7": "week"}.get(days, f"period of {days} days")


def _wording(*key: str) -> Fieldset[Question]:
    return Fieldset(
        "Name and source",
        [
            Question((*key, "label"), "text", "What is it called?"),
            Question((*key, "description"), "prose", "How would you explain it to an analyst?"),
            Question((*key, "source"), "prose", "Where did these numbers come from?", "For the model card."),
        ],
    )


def _alerts(*key: str) -> Fieldset[Question]:
    return Fieldset(
        "When it is reported",
        [
            Question(
                (*key, "red_flag"),
                "tick",
                "It is a red flag",
                "The case is flagged at once, whatever the report’s grade or the figure.",
            ),
            Question(
                (*key, "prompt"),
                "prose",
                "What should the reader be prompted to do, if anything?",
                "Such as “Consider a welfare check”.",
            ),
        ],
    )


def _about(partial: PartialModel) -> Iterator[Fieldset[Question]]:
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
        Question(("flags", "recent_days"), "whole", "For how many days is a report recent?", _RECENT),
    )
    yield Fieldset(
        "How sure are you, as a rule?",
        [_model_sure(sort, f"About {about}") for sort, (about, _) in _WEIGHTS.items()],
        "This sets the interval on each risk, and how far a fit may move a number. A part can differ.",
    )


def _priors(section: str, legend: str, sort: str) -> Callable[[PartialModel], Iterator[Fieldset[Question]]]:
    def ask(partial: PartialModel) -> Iterator[Fieldset[Question]]:
        if labels := partial.labels(section):
            shares = [Question((section, name, "prior"), "share", label) for name, label in labels.items()]
            yield Fieldset(legend, shares, key=(section,))
            yield _alone(_model_sure(sort))

    return ask


def _state(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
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
    yield Fieldset(
        "What sort of stage is it?",
        [
            Question((*key, "dropout"), "tick", "It is dropping out: leave it off the graph"),
            Question(
                (*key, "incident"),
                "tick",
                "It is a grave incident that changes the course of the case, such as a killing",
                "It is always known, and counts in the risk. Put harm that can happen again under Signals.",
            ),
            Question((*key, "harm"), "number", "If an incident, how harmful?", _HARM_UNITS),
        ],
    )
    yield _wording(*key)


def _task(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    legend = f"Of 100 people at each stage, how many are doing this in any one {_period(partial)}?"
    yield _row(legend, ("tasks", name, "active"), _stages(partial), _OTHER_STAGES)
    yield _alone(_sure(partial, ("tasks", name, "weight"), "tasks"))
    yield _wording("tasks", name)


def _given(
    partial: PartialModel, name: str, conditions: Mapping[str, str], hint: str
) -> Iterator[Fieldset[Question]]:
    key, kind = ("signals", name, "given"), partial.get("signals", name, "kind")
    if kind == "event":
        legend = "For one person at each stage, how many reports of it reach the unit in a year?"
        yield _row(
            legend, key, conditions, f"0.1 is one in ten years. Each must be above 0. {hint}", "number"
        )
    elif kind == "count":
        legend = f"How many would be seen, on average, in a fully watched {_period(partial)}?"
        yield _row(legend, key, conditions, hint, "number")
    elif kind not in ("category", "measure"):
        yield _row("Of 100 people checked, for how many would the answer be yes?", key, conditions, hint)
    elif kind == "measure":
        yield Fieldset("What would be measured?", [], hint)
        for condition, label in conditions.items():
            terms = {"mean": "On average", "sd": "Give or take (one standard deviation)"}
            yield _row(label, (*key, condition), terms, kind="number")
    else:
        yield Fieldset("Of 100 people, how many would be reported at each level?", [], hint)
        levels = list(enumerate(partial.names("signals", name, "levels")))
        for condition, label in conditions.items():
            shares = [Question((*key, condition, at), "share", _in_words(level)) for at, level in levels]
            yield Fieldset(label, shares, key=(*key, condition))


def _levels(partial: PartialModel, *key: str) -> Iterator[Fieldset[Question]]:
    levels, lookup = partial.names(*key, "levels"), (*key, "lookup")
    rows, columns = partial.names(*lookup, "rows"), partial.names(*lookup, "columns")
    hint = "With commas between. Save to be asked about a new one."
    yield _alone(Question((*key, "levels"), "names", "Which levels can be reported?", hint))
    values = [*levels, *rows, *columns]
    yield Fieldset(
        "What does each mean?", [Question((*key, "wording", one), "text", _in_words(one)) for one in values]
    )
    if rows and all(isinstance(partial.get(*lookup, "table", at), list) for at in range(len(rows))):
        yield Fieldset("Which level does each pair of answers give?", [])
        for at, row in enumerate(rows):
            cells: Key = (*lookup, "table", at)
            choices = {level: _in_words(level) for level in levels}
            asked = [Question((*cells, to), "one", one, choices=choices) for to, one in enumerate(columns)]
            yield Fieldset(row, asked, key=cells)


def _event(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    key = ("signals", name)
    yield from _given(partial, name, _stages(partial), _OTHER_STAGES)
    yield _alone(_sure(partial, (*key, "weight"), "signals"))
    yield Fieldset(
        "What sort of event is it?",
        [
            Question(
                (*key, "incident"),
                "tick",
                "It is an incident, and counts in the risk",
                "It can happen at any stage, and any number of times.",
            ),
            Question((*key, "harm"), "number", "If an incident, how harmful?", _HARM_UNITS),
            Question(
                (*key, "complete"),
                "tick",
                "We log it for every open case",
                "Then a time with no reports lowers the risk. Otherwise silence says nothing.",
            ),
            Question(
                (*key, "most_per_period"),
                "whole",
                f"At most how many should count in one {_period(partial)}?",
                f"So that one burst does not swamp all else. {MOST_PER_PERIOD} if blank.",
            ),
        ],
    )


def _signal(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    yield from (_event if partial.get("signals", name, "kind") == "event" else _observation)(partial, name)
    yield _alerts("signals", name)
    yield _wording("signals", name)


def _observation(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    key = ("signals", name)
    if tasks := partial.labels("tasks"):
        hint = "With none, it depends on the stage. Moving between none and some clears the numbers below."
        yield _alone(Question((*key, "tasks"), "some", "Which tasks can set it off?", hint, tasks))
    if by_task := bool(partial.get(*key, "tasks")):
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


def _circumstance(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    key = ("circumstances", name)
    yield Fieldset(
        "While it holds",
        [
            Question((*key, "incidents"), "number", "How many times as often do incidents come?"),
            Question((*key, "pace"), "number", "How many times as fast do people move between stages?"),
            Question(
                (*key, "restrains"),
                "tick",
                "The person is held, as in custody",
                "Silence then says nothing about them, and their risk at large is shown too. "
                "Say above how far it cuts incidents, such as 0.05.",
            ),
            Question(
                (*key, "lasts_days"),
                "whole",
                "After how many days does it end?",
                "If blank, it holds until an analyst ends it.",
            ),
        ],
        _MULTIPLIERS,
    )
    # A move that has since been removed is still shown, so that its figure can be cleared.
    moves = {
        source: onward
        for source in partial.table("states")
        if (onward := partial.table("states", source, "next") | partial.table(*key, "rates", source))
    }
    if moves:
        yield Fieldset("Does it speed or slow a particular move?", [], _MULTIPLIERS)
    for source, onward in moves.items():
        targets = {target: f"To {partial.label('states', target)}" for target in onward}
        yield _row(f"From {partial.label('states', source)}", (*key, "rates", source), targets, kind="number")
    yield _alone(_sure(partial, (*key, "weight"), "circumstances"))
    yield _alerts(*key)
    yield _wording(*key)


def _regime(partial: PartialModel, name: str) -> Iterator[Fieldset[Question]]:
    key = ("regimes", name)
    yield _alone(
        Question((*key, "pace"), "number", "How many times faster than usual do they move?", "1 if blank."),
        _sure(partial, (*key, "pace_weight"), "pace", "How sure are you of that pace?"),
        Question((*key, "conceals"), "tick", "They hide what can be hidden"),
    )
    signals = partial.labels("signals")
    if events := {one: signals[one] for one in signals if partial.get("signals", one, "kind") == "event"}:
        legend = "How many times the usual number of each event do they have?"
        yield _row(legend, (*key, "scales"), events, _MULTIPLIERS, "number")
        yield _alone(_sure(partial, (*key, "scale_weight"), "scales", "How sure are you of those?"))
    yield _wording(*key)
    if tasks := partial.labels("tasks"):
        legend = f"Of 100 such people at each stage, how many do each task in any one {_period(partial)}?"
        yield Fieldset(legend, [], "Answer only where they differ from other people.")
        for task, label in tasks.items():
            yield _row(label, (*key, "active", task), _stages(partial))
        yield _alone(_sure(partial, (*key, "weight"), "tasks", "How sure are you of those differences?"))


def _grades(partial: PartialModel) -> Iterator[Fieldset[Question]]:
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
    whole: Callable[[PartialModel], Iterator[Fieldset[Question]]] = lambda _: iter(())
    part: Callable[[PartialModel, str], Iterator[Fieldset[Question]]] | None = None


SECTIONS = {
    "about": Section("About", whole=_about),
    "states": Section(
        "Stages",
        "stage",
        "Where a person can be on the path. Harm that can recur, such as an assault, goes under Signals.",
        _priors("states", "Of 100 newly opened cases, how many are at each stage?", "prior"),
        _state,
    ),
    "tasks": Section("Tasks", "task", "What people do at each stage, seen or not.", part=_task),
    "signals": Section("Signals", "signal", "What can be reported: conduct, never traits.", part=_signal),
    "circumstances": Section(
        "Circumstances",
        "circumstance",
        "Known, dated facts that change what is likely next, such as a weapon at hand, a hearing or custody.",
        part=_circumstance,
    ),
    "regimes": Section(
        "Regimes",
        "regime",
        "Hidden kinds of person, such as those who move fast or conceal. With none, everyone is alike.",
        _priors("regimes", "Of 100 cases, how many are of each kind?", "regimes"),
        _regime,
    ),
    "grades": Section("Grades", "grade", "How far a report is believed.", _grades),
}
