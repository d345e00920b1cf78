"""The policy file: a team's budgets, the options open to it and the enquiries it can make."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.model import Model
from casebayes.model.loading import file_or_template
from casebayes.model.names import fold, name_faults, unknown_faults
from casebayes.model.schema import DEFAULT, LARGEST, Days, Part, labelled
from casebayes.model.templates import policy_template_text
from casebayes.model.tomlfile import (
    Draft,
    Format,
    Label,
    Probability,
    Prose,
    TomlTable,
    key_fault,
    parse_toml,
    sections,
    validate,
)

MAX_OPTIONS = 20
MAX_RESOURCES = 12
MAX_ENQUIRIES = 100

Amount = Annotated[float, Field(ge=0, le=LARGEST)]
Effect = Annotated[float, Field(ge=0, le=1000)]


class PolicyAction(Part):
    """Something that the team can do, at a cost to itself and an intrusion on the person, by state."""

    cost: Amount = 0.0
    intrusion: dict[str, Amount] = {}

    def intrusion_by_state(self, model: Model) -> list[float]:
        return model.by_state({DEFAULT: 0.0, **self.intrusion})


class Option(PolicyAction):
    """A way of handling a case. ``rates[from][to]`` multiplies the rate of that move."""

    uses: dict[str, Amount] = {}
    rates: dict[str, dict[str, Effect]] = {}
    incidents: Effect = 1.0
    """Multiplies every rate into an incident state, and the rates of incident events."""


class Enquiry(PolicyAction):
    """A way of getting one more report on a signal, or on ``task:NAME``."""

    signal: Label
    credibility: Probability | None = None
    coverage: Annotated[float, Field(gt=0, le=1)] = 1.0
    basic: bool = False
    """A basic check is always advised, whatever it costs and whatever its answer could change."""


class Policy(TomlTable):
    """A checked policy. Get one from ``load_policy``, ``parse_policy`` or ``build_policy``."""

    format: Format
    name: Label = ""
    description: Prose = ""
    illustrative: bool = False
    horizon_days: Annotated[Days, Field(ge=1)]
    review_days: Annotated[int, Field(ge=1, le=3650)] = 90
    review_risk: Annotated[float, Field(gt=0, le=1)] = 0.01
    resources: Annotated[dict[str, Amount], Field(max_length=MAX_RESOURCES)] = {}
    options: Annotated[dict[str, Option], Field(min_length=1, max_length=MAX_OPTIONS)]
    enquiries: Annotated[dict[str, Enquiry], Field(max_length=MAX_ENQUIRIES)] = {}

    @field_validator("options", "enquiries")
    @classmethod
    def _fill_labels(cls, actions: dict[str, PolicyAction]) -> dict[str, PolicyAction]:
        return labelled(actions)

    def to_dict(self) -> dict[str, Any]:
        """The keys of the policy file, less those at their defaults. ``build_policy`` reads it back."""
        return self.model_dump(exclude_defaults=True)


PolicySource = Policy | str | Path


def load_policy(policy: PolicySource, model: Model | None = None) -> Policy:
    """Load a policy file, or a template's policy by the template's name.

    Parameters
    ----------
    policy
        A TOML file, a template's name, or a policy to check against ``model``.
    model
        If given, the states, moves and signals that the policy names must be this model's.

    Raises
    ------
    InputError
        With every fault in the file.

    Examples
    --------
    >>> load_policy("lone-actor").illustrative
    True
    """
    if isinstance(policy, Policy):
        if model is not None and (faults := misfits(policy, model)):
            raise InputError(f"The policy does not suit the model {quote(model.name)}.", faults)
        return policy
    return parse_policy(file_or_template(policy, "policy", policy_template_text), model, str(policy))


def option_spellings(*policies: Policy) -> dict[str, str]:
    """The options' names, by how a person may type them once folded: the name itself, or the label."""
    options = [named for policy in policies for named in policy.options.items()]
    return {fold(option.label): name for name, option in options} | {fold(name): name for name, _ in options}


def misfits(policy: Policy, model: Model) -> list[Fault]:
    """The states, moves and signals that a policy names and a model lacks."""
    return list(_model_faults(policy.to_dict(), model))


def parse_policy(text: str, model: Model | None = None, source: str = "policy") -> Policy:
    """Read a policy from TOML text. ``source`` names it in messages."""
    return build_policy(parse_toml(text, source), model, source)


def build_policy(data: Mapping[str, Any], model: Model | None = None, source: str = "policy") -> Policy:
    """Check the tables of a policy file, such as an edited ``Policy.to_dict()``.

    Parameters
    ----------
    data
        The keys of the policy file.
    model
        If given, the states, moves and signals that the policy names must be this model's.
    source
        What to call the policy in error messages.

    Examples
    --------
    >>> build_policy(load_policy("lone-actor").to_dict() | {"horizon_days": 30}).horizon_days
    30
    """

    def cross_check(draft: Draft) -> Iterator[Fault]:
        for key in ("resources", "options", "enquiries"):
            yield from name_faults((key,), draft.get(key) or {})
        for name, option in sections(draft, "options").items():
            used, known = option.get("uses") or {}, draft.get("resources") or {}
            yield from unknown_faults(("options", name, "uses"), used, known, "resource")
        if model is not None:
            yield from _model_faults(draft, model)

    return validate(Policy, data, source, cross_check)


def _model_faults(draft: Draft, model: Model) -> Iterator[Fault]:
    for key in ("options", "enquiries"):
        for name, action in sections(draft, key).items():
            named = action.get("intrusion") or {}
            yield from unknown_faults((key, name, "intrusion"), named, [*model.states, DEFAULT], "state")
    for name, option in sections(draft, "options").items():
        moves = sections(option, "rates")
        yield from unknown_faults(("options", name, "rates"), moves, model.states, "state")
        for source in (state for state in moves if state in model.states):
            onward = model.states[source].next
            for target in (state for state in moves[source] if state not in onward):
                problem = f"the model has no move from {source} to {quote(target)}; {suggest(target, onward)}"
                yield key_fault(("options", name, "rates", source), problem)
    for name, enquiry in sections(draft, "enquiries").items():
        signal = enquiry.get("signal")
        if signal in model.signals and signal not in askable(model):
            problem = (
                f"{quote(signal)} is a log of events, which has no answer to ask for; use another signal"
            )
            yield key_fault(("enquiries", name, "signal"), problem)
        elif signal is not None:
            yield from unknown_faults(("enquiries", name, "signal"), [signal], askable(model), "signal")


def askable(model: Model) -> list[str]:
    """What an enquiry can find out: a signal that has answers, or a task."""
    signals = [name for name, signal in model.signals.items() if signal.kind != "event"]
    return [*signals, *(f"task:{task}" for task in model.tasks)]
