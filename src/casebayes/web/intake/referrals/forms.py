import hashlib
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from casebayes.model import Model
from casebayes.reporting.text import sentence_case
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.site.forms import DateField, percentages_fault, prose
from casebayes.web.intake.referrals.meanings import signal_meanings, unknown_signals, vocabularies_for
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.priors import known_routes
from casebayes.web.intake.referrals.services import MOST_ALIASES


class RouteInput(forms.TextInput):
    """Free text, which offers the routes that have a prior."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        box = super().render(
            name, value, {**(attrs or {}), "list": "routes", "autocomplete": "off"}, renderer
        )
        options = format_html_join("", '<option value="{}"></option>', ((route,) for route in known_routes()))
        return format_html('{}<datalist id="routes">{}</datalist>', box, options)


class SubjectForm(forms.Form):
    """What a referral and a new case both ask for."""

    name = forms.CharField(
        label="Name of the person of concern",
        max_length=200,
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )
    aliases = forms.CharField(
        required=False,
        max_length=4000,
        help_text="One to a line.",
        widget=forms.Textarea(attrs={"class": "short"}),
    )
    date_of_birth = DateField(required=False)
    route = forms.CharField(label="Referral route", required=False, max_length=100, widget=RouteInput)
    team = forms.ModelChoiceField(Team.objects.none(), empty_label=None)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        team = self.fields["team"]
        assert isinstance(team, forms.ModelChoiceField)
        team.queryset = user.teams.all()
        if not team.queryset.exists():
            team.help_text = "You are in no team. Ask an administrator to add you to one."

    def clean_aliases(self) -> list[str]:
        aliases = list(dict.fromkeys(filter(None, map(str.strip, self.cleaned_data["aliases"].splitlines()))))
        if len(aliases) > MOST_ALIASES:
            raise forms.ValidationError(f"Give at most {MOST_ALIASES} aliases.")
        return aliases


class ReferralForm(SubjectForm):
    summary = prose("The concern", "What the person did or said, and when.")
    at_risk = prose("Who may be at risk", required=False)
    urgent = forms.BooleanField(
        label="This is urgent", required=False, help_text="It heads Today until someone deals with it."
    )
    referrer = forms.CharField(label="Referred by", required=False, max_length=200)
    received_on = DateField(initial=timezone.localdate)

    field_order = [
        "name",
        "aliases",
        "date_of_birth",
        "summary",
        "at_risk",
        "urgent",
        "route",
        "referrer",
        "received_on",
        "team",
    ]


class AttachForm(forms.Form):
    reference = forms.CharField(label="Case reference", max_length=60)


class MeaningsForm(forms.Form):
    """A choice for each signal that no model knows."""

    def __init__(self, referral: Referral, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        vocabularies = vocabularies_for(referral)
        choices = [("", "None: keep it as a note"), *signal_meanings(vocabularies).items()]
        self._words = {}
        for word, meaning in unknown_signals(referral, vocabularies).items():
            name = f"word-{hashlib.sha256(word.encode()).hexdigest()[:16]}"
            self._words[name] = word
            self.fields[name] = forms.ChoiceField(
                label=f"“{word}” means", choices=choices, initial=meaning, required=False
            )

    def meanings(self) -> dict[str, str]:
        return {word: self.cleaned_data[name] for name, word in self._words.items()}


class DeclineForm(forms.Form):
    reason = prose("Reason for declining")


class UndoForm(forms.Form):
    reason = prose("Why it was wrong", "Name no one: it stays beside any report that is withdrawn.")


class LinkForm(forms.Form):
    route = forms.CharField(
        label="Who it is for",
        max_length=100,
        widget=RouteInput,
        help_text="Such as “Ward staff”. It becomes the referral route of all that they send.",
    )
    emergency = forms.CharField(
        label="Whom to ring in an emergency",
        max_length=300,
        help_text="The form says this first. Such as “Ring 999, then security on extension 2222.”",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["team"] = forms.ModelChoiceField(user.teams.all(), empty_label=None)


class PriorForm(forms.Form):
    route = forms.CharField(label="Referral route", max_length=100, widget=RouteInput)
    reason = prose("What these figures rest on", "This is copied to each case. Name no one.", longest=2000)

    def __init__(self, model: Model, shares: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._states = {
            name: state for name, state in model.states.items() if state.prior or not state.incident
        }
        given = {name: float(share) for name, _, share in (part.partition("=") for part in shares.split())}
        for name, state in self._states.items():
            self.fields[f"state:{name}"] = forms.FloatField(
                label=f"{sentence_case(state.label)} (%)",
                help_text=f"The model’s own figure is {100 * state.prior:g}%.",
                min_value=0,
                max_value=100,
                initial=f"{100 * (given.get(name, 0) if given else state.prior):.10g}",
            )
        self.order_fields(["route", *(f"state:{name}" for name in self._states)])

    def clean(self) -> None:
        percents = {name: self.cleaned_data.get(f"state:{name}") for name in self._states}
        given = {name: percent for name, percent in percents.items() if percent is not None}
        if len(given) < len(percents):
            return
        if fault := percentages_fault(given.values()):
            raise forms.ValidationError(fault)
        for name, percent in given.items():
            if not percent and self._states[name].prior:
                self.add_error(f"state:{name}", "Give more than 0: no evidence can raise a share of nothing.")
        self.cleaned_data["shares"] = " ".join(f"{name}={p / 100:.12g}" for name, p in given.items() if p)
