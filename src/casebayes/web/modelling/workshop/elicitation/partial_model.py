"""A draft as it stands: any key may be missing or of the wrong type."""

from functools import cached_property
from typing import Any

from pydantic import ValidationError

from casebayes.errors import Fault, InputError
from casebayes.model import Model, State, build_model
from casebayes.model.editing import value_at
from casebayes.model.names import spaced
from casebayes.model.schema import MAX_STATES
from casebayes.model.tomlfile import Key, parse_toml
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.forms import percentages_fault

_UNSAID = {
    "stay_days": "how long a stay lasts",
    "active": "how many do it at each stage",
    "given": "how much of it gets reported",
    "tasks": "which tasks can set it off, or save with none to be asked about each stage",
}


class PartialModel:
    """The keys of a model file, read without checking. ``model`` is ``None`` while it has ``faults``."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    @classmethod
    def of(cls, text: str) -> "PartialModel":
        return cls(parse_toml(text, "The file"))

    def get(self, *key: str | int) -> Any:
        return value_at(self.data, key)

    def table(self, *key: str) -> dict[str, Any]:
        return value if isinstance(value := self.get(*key), dict) else {}

    def names(self, *key: str) -> list[str]:
        return [str(name) for name in value] if isinstance(value := self.get(*key), list) else []

    def label(self, section: str, name: str) -> str:
        return sentence_case(str(self.get(section, name, "label") or spaced(name)))

    def labels(self, section: str) -> dict[str, str]:
        return {name: self.label(section, name) for name in self.table(section)}

    @cached_property
    def _checked(self) -> Model | InputError:
        try:
            return build_model(self.data)
        except InputError as error:
            return error

    @property
    def model(self) -> Model | None:
        return self._checked if isinstance(self._checked, Model) else None

    @property
    def faults(self) -> tuple[Fault, ...]:
        if isinstance(self._checked, Model):
            return ()
        return self._checked.faults or (Fault("model", self._checked.summary),)

    def faults_under(self, *key: str) -> list[Fault]:
        return [fault for fault in self.faults if lies_under(fault, key)]

    def graph(self, show_dropout: bool) -> str:
        """The stages that can be read so far."""
        states = {name: self._state(name) for name in list(self.table("states"))[:MAX_STATES]}
        if not states:
            return ""
        drawn: dict[str, Any] = {"name": "the draft", "states": states}
        return graph_svg(Model.model_construct(**drawn), None, show_dropout)

    def _state(self, name: str) -> State:
        own, known = self.table("states", name), self.table("states")
        moves = {to: share for to, share in self.table("states", name, "next").items() if to in known}
        drawn = {key: own[key] for key in ("stay_days", "incident", "dropout") if key in own}
        try:
            state = State.model_validate({**drawn, "next": moves})
        except ValidationError:
            state = State()
        return state.model_copy(update={"label": self.label("states", name)})


def lies_under(fault: Fault, key: Key) -> bool:
    return fault.key[: len(key)] == key


def fault_in_words(fault: Fault) -> str:
    """A fault in the terms of the questions, which count people out of 100."""
    if fault.code == "sum" and (words := percentages_fault([100 * float(fault.found or 0)])):
        return words
    if fault.code == "missing":
        if fault.key == ("states",):
            return "Add the first stage."
        unsaid = _UNSAID.get(str(fault.key[-1]))
        return f"Say {unsaid}." if unsaid else "This needs an answer."
    return sentence_case(fault.problem) + "." * (fault.problem[-1] not in ".?")
