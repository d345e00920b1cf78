"""Forms to upload a file, and to say how it should be read."""

from dataclasses import replace
from typing import Any

from django import forms

from casebayes.errors import InputError
from casebayes.model.names import spaced
from casebayes.reporting.text import sentence_case
from casebayes.tables import Column
from casebayes.tables.headings import Wanted
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.reading import DATE_ORDERS, DECIMAL_MARKS, ENCODINGS
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.imports.reading import ImportOptions
from casebayes.web.intake.imports.tasks import columns_of

_LEAVE_OUT = "-"
_LABELS = {"case": "Case reference", "basis_fact": "Verifiable fact", "nature": "Fact or opinion"}


def column_label(name: str) -> str:
    return _LABELS.get(name) or sentence_case(spaced(name))


def _is_deselected(column: Column, spare: list[str]) -> bool:
    """Whether an unchosen column would otherwise be read from one of these headings, or asked about."""
    try:
        return not column.required and bool(Wanted([column], {}).locate("", spare))
    except InputError:
        return True


class ImportFileForm(forms.Form):
    kind = forms.ChoiceField(
        label="What is in the file?",
        choices=[("reports", "Reports on cases that exist"), ("cases", "A caseload to bring over")],
        initial="reports",
        widget=forms.RadioSelect,
    )
    file = forms.FileField(label="CSV or Excel file", help_text="You will see it before anything is stored.")

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        if not SUPERVISORS.admits(user):
            del self.fields["kind"]


class ReplacementFileForm(forms.Form):
    file = forms.FileField(label="The mended file", help_text="What you have chosen on this page is kept.")


class ImportOptionsForm(forms.Form):
    """How to read one file. Its fields come from what the last check found."""

    def __init__(self, sent: Import, *args: Any) -> None:
        super().__init__(*args)
        self._before, self._findings = ImportOptions(**sent.choices), sent.findings
        self._columns = columns_of(sent) if "headings" in sent.findings else ()
        self._unknown: list[str] = sent.findings.get("unknown", [])
        headings = {heading: heading for heading in sent.findings.get("headings", []) if heading}
        for column in self._columns:
            blank = "Choose a column" if column.required else "Not in the file"
            found = sent.findings["found"].get(column.name, "")
            self._add(f"column:{column.name}", column_label(column.name), {"": blank} | headings, found)
        signals = {
            "": "Choose a signal",
            **dict(sent.findings.get("signals", [])),
            _LEAVE_OUT: "Leave its rows out",
        }
        for place, name in enumerate(self._unknown):
            chosen = self._before.signals.get(name)
            self._add(f"signal:{place}", name, signals, _LEAVE_OUT if chosen == "" else chosen)
        self._add_settings(sent)

    def _add_settings(self, sent: Import) -> None:
        before, of_cases = self._before, sent.kind == Import.Kind.CASES
        if of_cases:
            models = {"": "None"} | {str(model.pk): model.name for model in usable_models()}
            self._add("model", "Model for rows that name none", models, before.model)
        teams = {str(team.pk): team.name for team in sent.user.teams.all()}
        self._add("team", "Team for rows that name none" if of_cases else "Intake queue", teams, before.team)
        if len(sheets := self._findings.get("sheets", [])) > 1:
            self._add("sheet", "Sheet", dict(zip(sheets, sheets, strict=True)), self._findings["sheet"])
        elif not self._columns:
            self.fields["sheet"] = forms.CharField(required=False, max_length=100, initial=before.sheet)
        self._add("date_order", "Order of dates", DATE_ORDERS, before.date_order)
        self._add("encoding", "Encoding", ENCODINGS, before.encoding)
        if not of_cases:
            self._add("decimal", "Decimal mark", DECIMAL_MARKS, before.decimal)
            known = {"": "Today", "kept": "As in the file (a history brought over)"}
            self._add("recorded", "Reports became known", known, "kept" if before.keep_recorded else "")

    def _add(self, name: str, label: str, choices: dict[str, str], initial: object) -> None:
        chosen = str(initial or "") if str(initial or "") in choices else ""
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False, initial=chosen)

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        titles = {"signal": "Signal names that the model does not know", "column": "Columns", "": "Settings"}
        return [
            (title, fields)
            for prefix, title in titles.items()
            if (fields := [field for field in self if field.name.rpartition(":")[0] == prefix])
        ]

    def clean(self) -> None:
        taken = set()
        for column in self._columns:
            heading = self.cleaned_data.get(name := f"column:{column.name}")
            if heading in taken:
                self.add_error(name, "That column is already read as something else.")
            elif heading:
                taken.add(heading)

    def choices(self) -> ImportOptions:
        data = self.cleaned_data
        answers = {name: data[f"signal:{place}"] for place, name in enumerate(self._unknown)}
        signals = {name: "" if to == _LEAVE_OUT else to for name, to in answers.items() if to}
        columns = {c.name: heading for c in self._columns if (heading := data[f"column:{c.name}"])}
        spare = [each for each in self._findings.get("headings", []) if each not in columns.values()]
        # Any other column that is left unchosen is still looked for: a mended file may have it.
        columns |= {c.name: "" for c in self._columns if c.name not in columns and _is_deselected(c, spare)}
        choices = ImportOptions(
            columns=columns,
            signals={name: to for name, to in self._before.signals.items() if name not in answers} | signals,
            keep_recorded=bool(data.get("recorded")),
            team=int(data["team"]) if data["team"] else self._before.team,
            model=int(data["model"]) if data.get("model") else None,
            sheet=data.get("sheet") or None,
            encoding=data["encoding"] or None,
            date_order=data["date_order"] or None,
            decimal=data.get("decimal") or None,
        )
        other_sheet = choices.sheet and choices.sheet != self._findings.get("sheet")
        return (
            replace(choices, columns={})
            if other_sheet or choices.encoding != self._before.encoding
            else choices
        )
