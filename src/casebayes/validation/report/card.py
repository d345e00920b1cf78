"""A model card: what a model is for, where its numbers came from, what was checked, and its limits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from casebayes.assessment.red_flags import alarms_on_no
from casebayes.model import Model
from casebayes.reporting.cautions import ADVICE_ONLY, provenance
from casebayes.reporting.document import Block, Bullets, Document, Drawing, Heading, Paragraph, Table
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.phrases import quoted
from casebayes.reporting.quantities import counted, day, listed
from casebayes.validation.report.describe import outlook_sentence, outlook_table

if TYPE_CHECKING:
    from casebayes.validation.card import ModelCard

Verdict = Literal["passed", "attention", "measured", "not run", "running"]

_USE = (
    "It is for a threat-assessment team weighing reports on cases that a person has opened on a recorded "
    "lawful basis. It is not for screening a population or proving guilt, and it decides nothing."
)


@dataclass(frozen=True)
class ModelCheck:
    """One row of a model card: what was checked, the verdict and the finding."""

    name: str
    verdict: Verdict
    result: str


@dataclass(frozen=True)
class Origin:
    """Where one part's numbers came from. ``weights`` is the least and the most behind any of them."""

    key: str
    label: str
    numbers: str
    source: str | None
    weights: tuple[float, float] | None


def origins(model: Model) -> list[Origin]:
    """Each part's source and weights. A part with no source of its own has the model's."""

    def origin(key: str, label: str, numbers: str, source: str, keys: list[tuple[str, ...]]) -> Origin:
        weights = [weight for one in keys if (weight := model.weight_of(*one))]
        span = (min(weights), max(weights)) if weights else None
        return Origin(key, label, numbers, source.strip() or model.source.strip() or None, span)

    def each() -> Iterator[Origin]:
        for name, state in model.states.items():
            terms = ["prior", "stay_days", "next"] if state.next else ["prior"]
            numbers = "Prior, stay and moves" if state.next else "Prior"
            keys: list[tuple[str, ...]] = [("states", name, term) for term in terms]
            yield origin(
                f"states.{name}", state.label, numbers + "; harm" * state.incident, state.source, keys
            )
        for name, task in model.tasks.items():
            keys = [("tasks", name, "active", state) for state in task.active]
            yield origin(f"tasks.{name}", task.label, "Task chances", task.source, keys)
        for name, signal in model.signals.items():
            keys = [("signals", name, "given", condition) for condition in signal.given]
            keys += [("signals", name, "concealable")] * bool(signal.concealable)
            numbers = (
                "Yearly rates" + "; harm" * signal.incident if signal.kind == "event" else "Signal chances"
            )
            yield origin(f"signals.{name}", signal.label, numbers, signal.source, keys)
        for name, regime in model.regimes.items() if len(model.regimes) > 1 else ():
            keys = [("regimes", name, "prior"), ("regimes", name, "pace")]
            keys += [("regimes", name, "scales", scaled) for scaled in regime.scales]
            numbers = "Regime share, pace and scales" if regime.scales else "Regime share and pace"
            yield origin(f"regimes.{name}", regime.label, numbers, regime.source, keys)
        for name, one in model.circumstances.items():
            yield origin(
                f"circumstances.{name}", one.label, "Multipliers", one.source, [("circumstances", name)]
            )
        yield origin("grades", "Grades", "Credibilities", "", [])

    return list(each())


def limits(model: Model, backtested: bool) -> list[str]:
    found = [
        "Its numbers are illustrative, so its figures say nothing about a real person."
    ] * model.illustrative
    found += ["This card reports no test on real cases."] * (not backtested)
    found += [
        "Its priors describe one unit's newly opened cases, and do not carry to the public or other units.",
        "Where incidents are rare, most flagged people never offend, and some who offend are not flagged.",
        f"It knows {counted(len(model.signals), 'signal')} and one set of paths, and sees no other route.",
        "It takes reports to be independent once the stage and tasks are known, and takes no account of why "
        "a report was sought. People who are watched closely may differ in ways that it cannot see.",
        "Its rates are for people left alone. Closed cases were not, which limits what they can show.",
        "It uses no protected trait, but reports can carry bias. Audit its results by group.",
    ]
    if not any(regime.conceals for regime in model.regimes.values()):
        found.append("It does not allow for people who conceal their conduct.")
    if model.incident_events:
        found.append("Its risk covers the incidents that get reported, and so understates all that happen.")
    if logs := [quoted(signal.label) for signal in model.signals.values() if signal.complete]:
        found.append(f"It takes silence for good news in {listed(logs)}. A lapse in logging lowers the risk.")
    if model.circumstances:
        found.append("Circumstances multiply together, so several with one cause overstate the risk.")
    return found


def card_summary(found: "ModelCard") -> str:
    verdicts: list[str] = [check.verdict for check in found.checks]
    words = {verdict: verdict for verdict in get_args(Verdict)} | {"attention": "to attend to"}
    counts = [f"{count} {said}" for verdict, said in words.items() if (count := verdicts.count(verdict))]
    return f"Of {counted(len(verdicts), 'check')}: {listed(counts)}."


def card_document(found: "ModelCard", model: Model) -> Document:
    sizes: list[tuple[Mapping[str, object], str]] = [
        (model.states, "stage"),
        (model.tasks, "task"),
        (model.signals, "signal"),
        (model.regimes, "regime"),
        (model.circumstances, "circumstance"),
    ]
    red_flags = [one.label + ": no" * alarms_on_no(one) for one in model.signals.values() if one.red_flag]
    red_flags += [one.label for one in model.circumstances.values() if one.red_flag]
    identity: Mapping[str, str] = {
        **found.details,
        "Size": listed([counted(len(parts), noun) for parts, noun in sizes if parts]),
        "Period": counted(model.period_days, "day"),
        "Red flags": listed([quoted(label) for label in red_flags]) or "none",
        "Fingerprint": found.fingerprint[:16],
    }
    checks = [[check.name, check.verdict.capitalize(), check.result] for check in found.checks]
    blocks: list[Block] = [
        *provenance(model),
        Heading("Purpose"),
        Paragraph(model.description or "The model's file does not say what it describes.", lead=True),
        Paragraph(_USE),
        Bullets([f"{name}: {value}" for name, value in identity.items()]),
        Heading("Checks"),
        Paragraph(card_summary(found)),
        Table(["Check", "Verdict", "Result"], checks),
        Heading("Limits"),
        Bullets(found.limits),
        Heading("What it implies"),
        Paragraph(outlook_sentence(model, found.implications)),
        Drawing(graph_svg(model), "The model's stages, and the moves between them."),
        *[outlook_table(model, found.implications)] * bool(model.incident_states or model.incident_events),
        *_origins(found.origins),
    ]
    return Document(f"Model card: {model.name}", blocks, f"Made on {day(found.made)}", ADVICE_ONLY)


def _origins(parts: list[Origin]) -> list[Block]:
    sources = list(dict.fromkeys(part.source for part in parts if part.source))

    def weight(span: tuple[float, float] | None) -> str:
        return (
            " to ".join(dict.fromkeys(f"{end:,.0f}" if end >= 1 else f"{end:g}" for end in span or ()))
            or "none"
        )

    def cited(source: str | None) -> str:
        return "not stated" if source is None else str(sources.index(source) + 1)

    rows = [[part.label, part.numbers, cited(part.source), weight(part.weights)] for part in parts]
    caption = "A weight of 30 means as sure as if 30 had been seen. With none, a number is taken as exact."
    return [
        Heading("Where each number came from"),
        *(Paragraph(f"Source {number}: {quoted(source)}") for number, source in enumerate(sources, 1)),
        Table(["Part", "Numbers", "Source", "Weight"], rows, (2, 3), caption),
    ]
