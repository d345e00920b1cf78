from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from casebayes.web.casework.search.query import search
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Words to find",
        help_text="A case must hold them all. Put a phrase in quotation marks.",
        max_length=200,
        widget=forms.SearchInput(attrs={"autocomplete": "off", "autofocus": True}),
    )


def search_page(request: SignedInRequest) -> HttpResponse:
    form, results = SearchForm(request.GET if "q" in request.GET else None), None
    if form.is_valid():
        with errors_shown_on(form):
            results = search(request.user, form.cleaned_data["q"], request.GET.get("page"))
    return render(request, "search/search.html", {"form": form, "results": results})
