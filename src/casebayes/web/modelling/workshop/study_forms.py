"""What each study asks before it starts."""

from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.db.models import Max

from casebayes.model.schema import MAX_DAYS
from casebayes.validation.studies import MAX_STRESS_CASES
from casebayes.web.core.site.forms import DATE_ORDERS, DECIMAL_MARKS, DateField
from casebayes.web.modelling.workshop.models import Revision
from casebayes.web.modelling.workshop.version_status import LIVE, standing_of, versions

_RECENT = 50
_REPORTS = "Leave this empty to use the model’s stored cases, without names. Restricted cases are left out."


def subjects() -> dict[str, str]:
    """The live versions, the open drafts as they stand, and other recent versions."""
    listed = versions().defer("text")
    live = [one for one in listed.filter(activations__isnull=False).distinct() if standing_of(one) == LIVE]
    latest = (
        Revision.objects.filter(draft__is_open=True).values("draft", "draft__name").annotate(last=Max("pk"))
    )
    return (
        {f"version:{one.pk}": f"{one} (live)" for one in sorted(live, key=str)}
        | {
            f"revision:{one['last']}": f"{one['draft__name']}, draft {one['draft']}"
            for one in latest.order_by("-last")[:_RECENT]
        }
        | {f"version:{one.pk}": f"{one} ({standing_of(one).label.lower()})" for one in listed[:_RECENT]}
    )


def _tick(label: str, hint: str = "") -> forms.Field:
    return forms.BooleanField(label=label, help_text=hint, required=False)


def _text(label: str, hint: str = "") -> forms.Field:
    return forms.CharField(label=label, help_text=hint, required=False, max_length=1000)


def _days(label: str, initial: int) -> forms.Field:
    return forms.IntegerField(label=label, initial=initial, min_value=1, max_value=MAX_DAYS)


class StudyForm(forms.Form):
    """Fields named in ``main`` are always on show. The rest are folded away."""

    main: tuple[str, ...] = ("model", "file")
    model = forms.ChoiceField(label="Model")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        choices = subjects().items()
        for name in ("model", "rivals"):
            if isinstance(field := self.fields.get(name), forms.ChoiceField):
                field.choices = choices

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.main if name in self.fields]

    def other_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in reversed(self.fields) if name not in self.main]


class ReadingForm(StudyForm):
    file = forms.FileField(label="File of reports", required=False, help_text=_REPORTS)
    encoding = _text("Encoding", "Such as cp1252.")
    sheet = _text("Sheet")
    decimal = forms.ChoiceField(label="Decimal mark", choices=DECIMAL_MARKS, required=False)
    date_order = forms.ChoiceField(label="Order of dates", choices=DATE_ORDERS, required=False)
    as_of = DateField(label="Use rows up to", required=False)


class HistoriesForm(ReadingForm):
    keep_interventions = _tick(
        "Keep time spent under an intervention", "It is left out, as it may change what follows."
    )
    routine = _text("Options that change nothing", "With commas between. Time under these is kept.")


class FitForm(HistoriesForm):
    hold = _text("Numbers to leave as they are", "Such as: stays, signals.threat_made")
    learn = _text("More numbers to learn", "Any of: prior, regimes, pace")
    max_likelihood = _tick(
        "Use the data alone", "Maximum likelihood. Otherwise the model’s numbers count as priors."
    )


class CompareForm(HistoriesForm):
    main = ("model", "rivals", "file")
    rivals = forms.MultipleChoiceField(label="Against", widget=forms.CheckboxSelectMultiple)
    as_given = _tick(
        "Take every number as certain", "Quicker. Otherwise numbers with weights may adapt to the cases."
    )

    def clean_rivals(self) -> list[str]:
        if not (
            rivals := [one for one in self.cleaned_data["rivals"] if one != self.cleaned_data.get("model")]
        ):
            raise forms.ValidationError("Choose a different model to compare it with.")
        return rivals


class BacktestForm(HistoriesForm):
    without_overrides = _tick("Judge the model alone, without analysts’ overrides")
    every = _days("Days between looks at each case", 28)
    horizon = _days("Days that each risk covers", settings.HORIZON_DAYS)


class StressForm(StudyForm):
    horizon = _days("Days that each risk covers", settings.HORIZON_DAYS)
    days = _days("Days for which each case is followed", 182)
    cases = forms.IntegerField(
        label="Cases to simulate", initial=5000, min_value=100, max_value=MAX_STRESS_CASES
    )


class StagesForm(ReadingForm):
    main = ("file", "weight")
    model = as_of = date_order = None  # type: ignore[assignment]
    file = forms.FileField(
        label="File of paths", help_text="A row for each person, and a column for each step."
    )
    weight = _text("Column that counts people", "Its heading, if a row stands for more than one.")
    steps = _text(
        "Columns that are steps", "Their headings in order, with commas between. Otherwise all are."
    )


class StructureForm(ReadingForm):
    main = ("file", "model", "incidents", "dropouts")
    file = forms.FileField(
        label="File of histories", required=False, help_text="With the columns case, date and state."
    )
    model = forms.ChoiceField(
        label="Or, with no file, the stored cases of",
        help_text="Their stages are taken from incidents, and overrides that name one stage. Those are "
        "opinions, on the few cases that drew one, so read the result as a sketch.",
    )
    incidents = _text("Which of the file’s states are incidents?", "With commas between.")
    dropouts = _text("Which are dropping out?", "With commas between.")


class Study(NamedTuple):
    title: str
    question: str
    form: type[StudyForm]


STUDIES = {
    "doubt": Study(
        "Assumptions", "Which numbers do the open cases’ risks and advice hang on most?", ReadingForm
    ),
    "fit": Study(
        "Fit", "What do past cases say the numbers should be? The result can become a draft.", FitForm
    ),
    "compare": Study("Comparison", "Which of several models explains the same cases best?", CompareForm),
    "backtest": Study(
        "Backtest", "Replaying history as it was known, how well would it have warned?", BacktestForm
    ),
    "stress": Study(
        "Stress test",
        "How much is lost if signs are hidden, reports planted or a source dries up?",
        StressForm,
    ),
    "stages": Study("Stages from paths", "In a table of paths, which situations lead on alike?", StagesForm),
    "structure": Study(
        "Model from histories",
        "What stages, moves and stays do dated histories show? The result can become a draft.",
        StructureForm,
    ),
}
