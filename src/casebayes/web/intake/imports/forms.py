"""Forms to upload a file, and to say how it should be read."""

from dataclasses import replace
from itertools import chain, count
from typing import Any
from zlib import crc32

from django import forms

from casebayes.errors import InputError
from casebayes.model.names import spaced
from casebayes.reporting.text import sentence_case
from casebayes.tables import Column
from casebayes.tables.headings import Wanted
from casebayes.tables.recoding import word_key
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.reading import DATE_ORDERS, DECIMAL_MARKS, ENCODINGS, reading_fields
from casebayes.web.intake.imports.mappings import mappings_of, options_of
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.imports.questions import LEAVE_OUT, Questions
from casebayes.web.intake.imports.reading import SAME_PERSON, ImportOptions
from casebayes.web.intake.imports.tasks import PARAMETER_LABELS, columns_of

_NO_VALUES = "\N{EN DASH}none\N{EN DASH}"
_QUESTION_TITLES = {
    "signal": "Kinds of report",
    "value": "Values",
    "grade": "Grades",
    "owner": "Owners",
    SAME_PERSON: "References that are held under another name",
}
_LABELS = {"case": "Case reference", "basis_fact": "Verifiable fact", "nature": "Fact or opinion"}


def column_label(name: str) -> str:
    return _LABELS.get(name) or sentence_case(spaced(name))


def _is_deselected(column: Column, spare: list[str]) -> bool:
    """Whether an unchosen column would otherwise be read from one of these headings, or asked about."""
    try:
        # That a file has no values is too grave to infer: it makes every row a "yes".
        return not column.required and column.name != "value" and bool(Wanted([column], {}).locate("", spare))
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


class UndoImportForm(forms.Form):
    reason = forms.CharField(label="Why is it being undone?", max_length=500)


class ImportOptionsForm(forms.Form):
    """How to read one file. Its fields come from what the last check found."""

    def __init__(self, sent: Import, *args: Any) -> None:
        super().__init__(*args)
        self._before, self._findings = ImportOptions(**sent.choices), sent.findings
        self._columns = columns_of(sent) if "headings" in sent.findings else ()
        self._mappings = {str(each.pk): each for each in mappings_of(sent.user).filter(kind=sent.kind)}
        self.mapping = self._mappings.get(str(self._before.mapping))
        # A field is named for its word, so that an answer from an older page cannot land on another.
        self._questions = {
            f"word:{crc32(ascii((each['column'], each['word'])).encode())}": each
            for each in sent.findings.get("questions", [])
        }
        self._add_columns()
        self._add_questions()
        self._add_settings(sent)
        if sent.state == Import.State.READY and (self.mapping or self._before.has_own_shape):
            self.fields["save_as"] = forms.CharField(
                label="Save these choices as",
                help_text="For when these headings arrive again. Leave it empty to save nothing.",
                required=False,
                max_length=80,
                initial=self.mapping.name if self.mapping else self._unused_name(sent),
            )

    def _unused_name(self, sent: Import) -> str:
        taken, name = {each.name for each in self._mappings.values()}, f"Our {sent.kind}"
        return next(each for each in chain([name], (f"{name} {n}" for n in count(2))) if each not in taken)

    def _add_columns(self) -> None:
        headings = {heading: heading for heading in self._findings.get("headings", []) if heading}
        for column in self._columns:
            blank = {"": "Choose a column" if column.required else "Not in the file"}
            found = self._findings["found"].get(column.name, "")
            if column.name == "signal":
                blank = (
                    {"": "None: each signal has a column"} if self._findings.get("signal_headings") else blank
                )
            if column.name == "value":
                blank[_NO_VALUES] = "None: each row happened"
                found = _NO_VALUES if self._before.columns.get("value") == "" else found
            self._add(f"column:{column.name}", column_label(column.name), blank | headings, found)

    def _add_questions(self) -> None:
        answers = Questions(self._before.words)
        for name, question in self._questions.items():
            answer = answers.answer(question["column"], question["word"])
            meanings = {"": "Choose its meaning", **dict(question["meanings"])}
            self._add(name, question["word"], meanings, LEAVE_OUT if answer == "" else answer)
            if rows := question["rows"]:
                self.fields[name].help_text = f"{rows:,} {'row' if rows == 1 else 'rows'}"

    def _add_settings(self, sent: Import) -> None:
        before, of_cases = self._before, sent.kind == Import.Kind.CASES
        if self._mappings:
            saved = {"": "None"} | {pk: each.name for pk, each in self._mappings.items()}
            self._add("mapping", "Saved mapping", saved, before.mapping)
        if len(sheets := self._findings.get("sheets", [])) > 1:
            self._add("sheet", "Sheet", dict(zip(sheets, sheets, strict=True)), self._findings["sheet"])
        elif not self._columns:
            self.fields["sheet"] = forms.CharField(required=False, max_length=100, initial=before.sheet)
        if of_cases:
            models = {"": "None"} | {str(model.pk): model.name for model in usable_models()}
            self._add("model", "Model for rows that name none", models, before.model)
        teams = {str(team.pk): team.name for team in sent.user.teams.all()}
        self._add("team", "Team for rows that name none" if of_cases else "Intake queue", teams, before.team)
        self._add("date_order", "Order of dates", DATE_ORDERS, before.date_order)
        self._add("encoding", "Encoding", ENCODINGS, before.encoding)
        self.fields["missing"] = reading_fields()["missing"]
        self.fields["missing"].initial, self.fields["missing"].help_text = ", ".join(before.missing), ""
        if of_cases:
            undated = {"": "Ask me", "today": "Close them today"}
            self._add("close_today", PARAMETER_LABELS["close_today"], undated, "today" * before.close_today)
        else:
            self._add("decimal", "Decimal mark", DECIMAL_MARKS, before.decimal)
            known = {"": "Work it out", "kept": "On their own dates"}
            self._add("recorded", "Reports became known", known, "kept" * before.keep_recorded)
        for heading in dict.fromkeys([*before.trust, *self._findings.get("doubted", [])]):
            label, answers = (
                f"{PARAMETER_LABELS['trust']}: {heading}",
                {"": "Ask me", "yes": "They are right"},
            )
            self._add(f"trust:{heading}", label, answers, "yes" * (heading in before.trust))

    def _add(self, name: str, label: str, choices: dict[str, str], initial: object) -> None:
        chosen = str(initial or "") if str(initial or "") in choices else ""
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False, initial=chosen)

    def word_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The questions about words, under a title for each column."""
        groups: dict[str, list[forms.BoundField]] = {}
        for name, question in self._questions.items():
            column, is_heading = question["column"], not question["rows"]
            title = _QUESTION_TITLES.get(column) or column_label(column)
            groups.setdefault("Columns that may each be a signal" if is_heading else title, []).append(
                self[name]
            )
        return list(groups.items())

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The fields other than the questions and the name to save under."""
        columns = [field for field in self if field.name.startswith("column:")]
        others = self.fields.keys() - self._questions.keys() - {"save_as", *(field.name for field in columns)}
        settings = [field for field in self if field.name in others]
        return [(title, fields) for title, fields in (("Settings", settings), ("Columns", columns)) if fields]

    def changes_reading(self) -> bool:
        return bool(set(self.changed_data) - {"save_as"})

    def clean(self) -> None:
        taken = set()
        for column in self._columns:
            heading = self.cleaned_data.get(name := f"column:{column.name}")
            if heading in taken:
                self.add_error(name, "That column is already read as something else.")
            elif heading:
                taken.add(heading)

    def choices(self) -> ImportOptions:
        data, before = self.cleaned_data, self._before
        if "mapping" in self.changed_data:
            chosen = self._mappings.get(data["mapping"])
            return options_of(chosen) if chosen else ImportOptions(team=before.team, mapping=0)
        choices = ImportOptions(
            columns=self._chosen_columns(),
            words=self._chosen_words(),
            missing=[code.strip() for code in data["missing"].split(",") if code.strip()],
            trust=[name.removeprefix("trust:") for name in data if name.startswith("trust:") and data[name]],
            keep_recorded=bool(data.get("recorded")),
            close_today=bool(data.get("close_today")),
            team=int(data["team"]) if data["team"] else before.team,
            model=int(data["model"]) if data.get("model") else None,
            sheet=data.get("sheet") or None,
            encoding=data["encoding"] or None,
            date_order=data["date_order"] or None,
            decimal=data.get("decimal") or None,
            mapping=before.mapping,
        )
        other_sheet = choices.sheet and choices.sheet != self._findings.get("sheet")
        return replace(choices, columns={}) if other_sheet or choices.encoding != before.encoding else choices

    def _chosen_columns(self) -> dict[str, str]:
        chosen = {
            c.name: heading for c in self._columns if (heading := self.cleaned_data[f"column:{c.name}"])
        }
        spare = [each for each in self._findings.get("headings", []) if each not in chosen.values()]
        # Any other column that is left unchosen is still looked for: a mended file may have it.
        chosen |= {c.name: "" for c in self._columns if c.name not in chosen and _is_deselected(c, spare)}
        return {name: "" if heading == _NO_VALUES else heading for name, heading in chosen.items()}

    def _chosen_words(self) -> dict[str, dict[str, str]]:
        words = {column: dict(own) for column, own in self._before.words.items()}
        for name, question in self._questions.items():
            key, answer = word_key(question["word"]), self.cleaned_data[name]
            own = {
                word: to for word, to in words.get(question["column"], {}).items() if word_key(word) != key
            }
            words[question["column"]] = own | (
                {question["word"]: "" if answer == LEAVE_OUT else answer} if answer else {}
            )
        return {column: own for column, own in words.items() if own}
