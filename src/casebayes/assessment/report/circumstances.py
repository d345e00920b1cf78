"""Words for a person who is held, and for the dates at which a forecast changes."""

from casebayes.assessment.findings import CaseResult, ForecastStep
from casebayes.model import Model
from casebayes.reporting.quantities import day, listed, multiple
from casebayes.reporting.text import one_line


def release_words(result: CaseResult) -> str:
    """When a held person is due out, such as "release due 4 Jan 2027"."""
    return f"release due {day(result.release_date)}" if result.release_date else "no release date recorded"


def step_label(step: ForecastStep, model: Model) -> str:
    """What changes on the day, such as "Release" or "Key date starts"."""
    parts = model.circumstances
    changes = [f"{one_line(parts[name].label, 40)} starts" for name in step.started]
    changes += [
        "Release" if parts[name].restrains else f"{one_line(parts[name].label, 40)} ends"
        for name in step.ended
    ]
    return listed(list(dict.fromkeys(changes)))


def step_words(step: ForecastStep, model: Model) -> str:
    """The date, what changes, and which way the daily risk steps."""
    times = multiple(step.daily_risk_after, step.daily_risk_before)
    if step.daily_risk_after == step.daily_risk_before:
        effect = "does not change"
    else:
        effect = f"steps {'up' if step.raises_risk else 'down'}" + (f" ({times})" if times else "")
    return f"{day(step.date)}: {step_label(step, model)}. The daily risk {effect}."
