"""The fields for a case's type and tags."""

from django import forms
from django.db.models import Q

from casebayes.web.cases.models import Case, Label
from casebayes.web.core.site.forms import SeveralField


def label_fields(case: Case | None = None) -> dict[str, forms.Field]:
    """They offer what is in use, and what the case has already. One with nothing to offer is left out."""
    held = Q(pk=case.case_type_id) | Q(pk__in=case.tags.all()) if case else Q()
    offered = Label.objects.filter(Q(retired=False) | held)
    types, tags = (offered.filter(kind=kind) for kind in (Label.Kind.TYPE, Label.Kind.TAG))
    fields: dict[str, forms.Field] = {}
    if types.exists():
        fields["case_type"] = forms.ModelChoiceField(types, required=False, empty_label="None")
    if tags.exists():
        boxes = forms.CheckboxSelectMultiple(attrs={"class": "long-choice"})
        fields["tags"] = SeveralField(tags, required=False, widget=boxes)
    return fields
