"""What every report says of where a model's numbers came from."""

from collections.abc import Iterable
from datetime import date

from casebayes.model import Model
from casebayes.model.provenance import Provenance
from casebayes.reporting.document import Notice
from casebayes.reporting.quantities import counted, day

_DO_NOT_RELY = "Do not base a decision about a person on these figures."
_PASSES = ("better", "level")
_TITLES = {
    "better": "Learned from records",
    "level": "Learned from records",
    "failed": "Failed its check",
    "too_few": "Not checked",
}
_CHANGED = "Changed since its check"
ADVICE_ONLY = "These figures are advice. People decide."


def provenance(model: Model) -> list[Notice]:
    """Where the numbers came from, if they are illustrative or were learned from a log."""
    if (record := model.learned) is None:
        return [Notice(illustrative_warning("This model's"), key="provenance")] if model.illustrative else []
    until = day(date.fromisoformat(record.until))
    size = f"Learned from {counted(record.cases, 'case')}, with records up to {until}."
    if record.fingerprint != model.fingerprint():
        title, text = _CHANGED, "Its numbers have been changed since, and have not been checked."
    else:
        title, text = _TITLES[record.verdict], verdict_sentence(record)
    return [Notice(f"{size} {text}", title, key="provenance")]


def provenance_text(model: Model) -> str | None:
    return next((notice.text for notice in provenance(model)), None)


def model_status(model: Model) -> str | None:
    """The same in a few words, for a subtitle or a column: "illustrative", "failed its check" and so on."""
    if model.learned is None:
        return "illustrative" if model.illustrative else None
    return provenance(model)[0].title.lower()


def illustrative_warning(whose: str) -> str:
    return (
        f"{whose} parameters are illustrative: they have not been fitted to real cases or validated. "
        + _DO_NOT_RELY
    )


def passed_its_check(model: Model) -> bool:
    """Whether these very numbers were learned, and did at least as well as a count on later records."""
    record = model.learned
    return record is not None and record.verdict in _PASSES and record.fingerprint == model.fingerprint()


def missing_incidents(model: Model) -> list[Notice]:
    """A warning if the model's shape alone makes a risk 0: for everyone, or for anyone who has offended."""
    if model.incident_events:
        return []
    if not _incident_can_follow(model, model.states):
        text = "Nobody can reach an incident, so every case's risk is 0, whatever is reported."
        return [Notice(text, "It has no incident", key="no_incident")]
    if not _incident_can_follow(model, model.incident_states):
        text = "After one incident the risk is 0 for ever, and a second leaves the case with no result."
        return [Notice(text, "Nobody can offend twice", key="no_second_incident")]
    return []


def _incident_can_follow(model: Model, starts: Iterable[str]) -> bool:
    reached = list(starts)
    for name in reached:
        onward = [to for to, share in model.states[name].next.items() if share]
        if any(model.states[to].incident for to in onward):
            return True
        reached += [to for to in onward if to not in reached]
    return False


def verdict_sentence(record: Provenance) -> str:
    """How a learned model did in its check."""
    if record.verdict == "too_few" or record.checked_from is None:
        return f"There were too few incidents to check it. {_DO_NOT_RELY}"
    start, end = (day(date.fromisoformat(when)) for when in (record.checked_from, record.until))
    figures = f"(AUC {record.auc or 0:.2f} against {record.count_auc or 0:.2f})"
    found = {
        "better": f"it ranked cases better than a count of recent records {figures}.",
        "level": f"it ranked cases about as well as a count of recent records {figures}.",
        "failed": f"it failed: it ranked cases like chance, or worse than a count of records {figures}.",
    }[record.verdict]
    if record.drifted:
        found += f" It expected {record.expected_over_observed or 0:.2g} times the incidents that came."
    warning = f" {_DO_NOT_RELY}" * (record.verdict == "failed")
    return f"Checked on later records, from {start} to {end}, {found}{warning}"


def status_sentence(model: Model) -> str:
    """Blank if there is nothing to say."""
    if model.learned is None:
        return "The model's parameters are illustrative." * model.illustrative
    return f"Model: {model_status(model)}."


def footer(model: Model) -> str:
    return f"{ADVICE_ONLY} {status_sentence(model)}".strip()
