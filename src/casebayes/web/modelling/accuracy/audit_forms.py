"""The questions that come before an audit. Only auditors are asked about groups."""

from collections.abc import Sequence

from django import forms

from casebayes.tables import Preview
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.question_form import Ask, Fieldset, text_box
from casebayes.web.core.site.reading import reading_fields
from casebayes.web.modelling.accuracy.calculators import base_rate, costs
from casebayes.web.modelling.accuracy.fields import Share


def _one_of(name: str, label: str, options: Sequence[tuple[object, str]]) -> Ask:
    """The first option is the default. The question is optional if that is blank."""
    first = options[0][0]
    return Ask(name, forms.ChoiceField(label=label, choices=options, initial=first, required=first != ""))


_PERIOD = _one_of("period", "Split time by", [(each, each.title()) for each in ("quarter", "month", "year")])
_REFERENCE = Ask("reference_group", text_box("Group to compare the others with", "By default, the largest."))
_STAKES = Fieldset("Find the best threshold for your caseload", [base_rate(), *costs()], folded=True)


def file_parts(user: User, preview: Preview) -> list[Fieldset[Ask]]:
    headings = [(heading, heading) for heading in preview.headings if heading]

    def column(name: str, label: str, hint: str = "", required: bool = False) -> Ask:
        choices = [("", "Choose a column" if required else "None"), *headings]
        return Ask(name, forms.ChoiceField(label=label, help_text=hint, choices=choices, required=required))

    def columns(name: str, label: str, hint: str) -> Ask:
        box = forms.MultipleChoiceField(
            label=label, help_text=hint, choices=headings, required=False, widget=forms.CheckboxSelectMultiple
        )
        return Ask(name, box)

    main = [
        column("score", "Score", "The instrument’s score or rating.", required=True),
        column("outcome", "Outcome", "Whether the harm followed.", required=True),
        Ask("threshold", text_box("Threshold", "A score at or above this is flagged.")),
    ]
    groups = [columns("group", "Group", "Tick several to cross them."), _REFERENCE]
    more = [
        columns("compare", "Other ratings to compare", "Such as an unaided judgement of the same people."),
        column("date", "Date", "To see whether it has drifted."),
        _PERIOD,
        column("intervened", "Got an intervention", "A yes or no column. Those people are shown apart."),
    ]
    sheets = [("", "Whichever has the columns"), *((sheet, sheet) for sheet in preview.sheets)]
    reading = [
        column("weight", "Number of people", "If a row stands for several."),
        Ask("positive", text_box("Word for the outcome", "If the column is not yes and no, or 1 and 0.")),
        Ask("levels", text_box("Ratings in words", "Least risky first, such as: low, medium, high.")),
        Ask("lower_is_riskier", forms.BooleanField(label="A lower score is riskier", required=False)),
        *(Ask(name, box) for name, box in reading_fields().items() if name != "sheet"),
    ]
    return [
        Fieldset("Which column is which?", [*[_one_of("sheet", "Sheet", sheets)] * (len(sheets) > 2), *main]),
        *[Fieldset("Does it work for every group?", groups, folded=True)] * AUDITORS.admits(user),
        Fieldset("Other ratings, dates and interventions", more, folded=True),
        _STAKES,
        Fieldset("How to read the file", reading, folded=True),
    ]


def estimate_parts(user: User) -> list[Fieldset[Ask]]:
    after = forms.IntegerField(
        label="Days after a case’s first estimate",
        help_text="Each case is judged once, by the estimate that stood on that day.",
        initial=30,
        min_value=0,
        max_value=3650,
    )
    unnamed = forms.BooleanField(
        label="Count decisions that name no option as interventions", required=False, initial=True
    )
    main = [
        Ask("after", after),
        _one_of("model", "Model", [("", "All"), *usable_models().values_list("pk", "name")]),
        Ask(
            "threshold",
            Share("Threshold", "A risk at or above this is flagged, such as 1 in 200.", required=False),
        ),
        _PERIOD,
        Ask("unnamed_decisions", unnamed),
    ]
    return [
        Fieldset("What to judge", main),
        *[Fieldset("Groups", [_REFERENCE], folded=True)] * AUDITORS.admits(user),
        _STAKES,
    ]
