"""What reports and flags are called."""

from typing import Protocol

from casebayes.assessment.findings import Flag, FlagKind
from casebayes.assessment.red_flags import alarms_on_no
from casebayes.model import Model
from casebayes.model.names import spaced
from casebayes.reporting.quantities import day, percent
from casebayes.reporting.text import one_line, sentence_case

_FLAGS = {
    FlagKind.RED_FLAG: (
        "Red flag",
        "“{signal}”, {when}. This is urgent whatever the figure or the grade. {prompt}",
    ),
    FlagKind.RESTRAINT_IN_DOUBT: (
        "Restraint in doubt",
        "The file says “{signal}”, yet there was an incident on {when}, so the figure treats the person as "
        "at large. Find out where they are, and record the restraint again if it holds.",
    ),
    FlagKind.OVERTAKEN_OVERRIDE: (
        "Override overtaken",
        "The override of {when} would hide reports that its author had not seen, so it is set aside and the "
        "figure is the model's own. Read them, and enter the override again if it still stands.",
    ),
    FlagKind.PROMPT: ("Follow up", "“{signal}”, {when}. {prompt}"),
    FlagKind.WEAK_REPORTS: (
        "Rests on weak reports",
        "Untested or unreliable reports have more than doubled the figure. Try to corroborate them.",
    ),
    FlagKind.THIN: (
        "Thin evidence",
        "Too little credible evidence counts. The figure is no reassurance: find out more.",
    ),
    FlagKind.STALE: (
        "Stale evidence",
        "There has been no evidence since {when}. Silence is not safety: find out what has changed.",
    ),
    FlagKind.RECENT_INCIDENT: (
        "Recent incident",
        "There was an incident on {when}. Review the case whatever the figure says.",
    ),
    FlagKind.SURPRISE: (
        "Surprising report",
        "The model did not expect the report “{signal}” of {when}. "
        "Check it: it may be a mistake, a decoy or a real change.",
    ),
    FlagKind.RETELLING: (
        "Possible retelling",
        "The report “{signal}” of {when} shares its origin with one of another date, and both count. "
        "If they tell of one event, withdraw one.",
    ),
    FlagKind.LAPSED_WATCH: (
        "Lapsed watch",
        "The watch on “{signal}” lapsed on {when}, so silence since then is no evidence. "
        "Renew it or stop it.",
    ),
    FlagKind.ASSUMED_OPENING: (
        "Assumed opening",
        "No opening is recorded, so the case is taken to have opened on {when}. Record the true date.",
    ),
    FlagKind.CONTRADICTED_OVERRIDE: (
        "Override contradicted",
        "Evidence that came in after the override of {when} points the other way. Review the override.",
    ),
    FlagKind.WILLING_BUT_IMMUNE: (
        "Willing to use violence",
        "The answers to “{signal}” of {when} show willingness for violence, yet the motivation table "
        "files them under immune. The figure may understate the danger.",
    ),
}


_ADJUSTMENTS = {"adjust:prior": "Own starting point", "adjust:pace": "Own pace"}


class SignalAndValue(Protocol):
    """A row of reports, explained or stored."""

    @property
    def signal(self) -> str: ...

    @property
    def value(self) -> str: ...


def signal_label(signal: str, model: Model) -> str:
    """What a row's ``signal`` is called, such as "Watch on venue visit" for ``watch:venue_visit``."""
    kind, _, name = signal.partition(":")
    if signal in model.signals:
        return sentence_case(model.signals[signal].label)
    if kind == "circumstance" and name in model.circumstances:
        return sentence_case(model.circumstances[name].label)
    if kind == "task" and name in model.tasks:
        return f"Task {model.tasks[name].label}"
    if kind == "judgement" and name in model.states:
        return f"Judgement on {model.states[name].label}"
    if kind == "watch" and name in model.signals:
        return f"Watch on {model.signals[name].label}"
    if kind == "innocent" and name in model.signals:
        return f"Innocent rate of {model.signals[name].label}"
    return _ADJUSTMENTS.get(signal) or sentence_case(signal)


def incident_labels(model: Model) -> dict[str, str]:
    """Every kind of incident by name: the states, then the events."""
    states = {name: model.states[name].label for name in model.incident_states}
    return states | {name: model.signals[name].label for name in model.incident_events}


def report_label(report: SignalAndValue, model: Model, longest: int | None = None) -> str:
    """A row in a few words, such as "Venue visit: yes". To fit ``longest``, the signal is cut first."""
    value = one_line(_value_words(report, model), longest and longest // 2)
    signal = one_line(signal_label(report.signal, model), longest and longest - len(value) - 2)
    return f"{signal}: {value}" if value else signal


def _value_words(report: SignalAndValue, model: Model) -> str:
    if report.signal.startswith("circumstance:"):
        return "ends" if report.value == "stop" else ""
    signal = model.signals.get(report.signal)
    if report.signal == "option" or (signal and signal.kind == "category"):
        return spaced(report.value)
    if report.signal not in {"incident", "override", "adjust:prior"}:
        return report.value
    return ", ".join(
        (model.states[name].label if name in model.states else name)
        + (f" {percent(share)}" if share < 1 else "")
        for name, share in shares_in(report.value).items()
    )


def report_meaning(report: SignalAndValue, model: Model) -> str:
    """The model's own description of a coded answer such as ``a6 v4``; empty where it has none."""
    meanings = model.signals[report.signal].wording if report.signal in model.signals else {}
    shares = shares_in(report.value) if meanings else {}
    if not meanings.keys() >= shares.keys():
        return ""
    return ". ".join(
        meanings[answer] + (f" ({percent(share)})" if share < 1 else "") for answer, share in shares.items()
    )


def shares_in(value: str) -> dict[str, float]:
    """The shares in a checked value, which is always in the library's own spelling."""
    return {name: float(share or 1) for name, _, share in (part.partition("=") for part in value.split())}


def flag_label(kind: FlagKind) -> str:
    """A flag's name, for a table or a tag."""
    return _FLAGS[kind][0]


def flag_text(flag: Flag, model: Model) -> str:
    """What a flag means for this case, and what to do about it."""
    text = _FLAGS[flag.kind][1].format(
        when=day(flag.date) if flag.date else "an unknown date",
        signal=flag_subject(flag, model),
        prompt=flag_prompt(flag, model),
    )
    return text.strip()


def flag_subject(flag: Flag, model: Model) -> str:
    """The signal or circumstance that a flag is about, such as "Made a threat"."""
    label = signal_label((flag.signal or "report").removeprefix("watch:"), model)
    signal = model.signals.get(flag.signal or "")
    is_alarm = flag.kind in (FlagKind.RED_FLAG, FlagKind.PROMPT)
    return f"{label}: no" if is_alarm and signal and alarms_on_no(signal) else label


def flag_prompt(flag: Flag, model: Model) -> str:
    """The model's advice to whoever reads the flagged report; empty where it has none."""
    name = flag.signal or ""
    part = model.signals.get(name) or model.circumstances.get(name.removeprefix("circumstance:"))
    return part.prompt if part else ""
