"""The questions that come before an audit. Only auditors are asked about groups."""

from collections.abc import Sequence
from typing import Any, get_args

from django import forms

from casebayes.accuracy.audits.audit import audit
from casebayes.frontends.params import NAMES, declared
from casebayes.tables import Preview
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.question_form import Ask, Fieldset, field_for
from casebayes.web.core.site.reading import reading_fields
from casebayes.web.modelling.accuracy.calculators import base_rate, costs
from casebayes.web.modelling.accuracy.fields import Share


def _one_of(name: str, label: str, options: Sequence[tuple[object, str]]) -> Ask:
    """The first option is the default. The question is optional if that is blank."""
    first = options[0][0]
    return Ask(name, forms.ChoiceField(label=label, choices=options, initial=first, required=first != ""))


_AUDIT = declared(audit)


def _asked(name: str) -> Ask:
    return Ask(name, field_for(*_AUDIT[name]))


def _chosen(name: str) -> Ask:
    parameter, param = _AUDIT[name]
    options = [(one, one.title()) for one in get_args(parameter.annotation)]
    return Ask(name, forms.ChoiceField(label=param.label, choices=options, initial=parameter.default))


_PERIOD = _chosen("period")
_REFERENCE = _asked("reference_group")
_STAKES = Fieldset("Find the best threshold for your caseload", [base_rate(), *costs()], folded=True)


def file_parts(user: User, preview: Preview) -> list[Fieldset[Ask]]:
    headings = [(heading, heading) for heading in preview.headings if heading]

    def column(name: str) -> Ask:
        parameter, param = _AUDIT[name]
        required = parameter.default is parameter.empty
        words: dict[str, Any] = {"label": param.label, "help_text": param.hint, "required": required}
        if param.typed_as == NAMES:
            return Ask(
                name,
                forms.MultipleChoiceField(**words, choices=headings, widget=forms.CheckboxSelectMultiple),
            )
        blank = ("", "Choose a column" if required else "None")
        return Ask(name, forms.ChoiceField(**words, choices=[blank, *headings]))

    main = [column("score"), column("outcome"), _asked("threshold")]
    groups = [column("group"), _REFERENCE]
    more = [column("compare"), column("date"), _PERIOD, column("intervened")]
    sheets = [("", "Whichever has the columns"), *((sheet, sheet) for sheet in preview.sheets)]
    reading = [
        column("weight"),
        *map(_asked, ("positive", "levels", "lower_is_riskier")),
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
