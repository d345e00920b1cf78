from typing import Any

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import render

from casebayes.reporting.workbook import to_xlsx
from casebayes.web.cases.models import Label
from casebayes.web.casework.supervision.management_report.document import document_of
from casebayes.web.casework.supervision.management_report.figures import management_report
from casebayes.web.casework.supervision.management_report.periods import Period
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download, download_pdf, file_name
from casebayes.web.core.site.forms import DateField, errors_shown_on, retype


class ReportForm(forms.Form):
    since = DateField(label="From", required=False)
    until = DateField(label="To", required=False)
    team = forms.ModelChoiceField(Team.objects.none(), required=False, empty_label="All your teams")
    case_type = forms.ModelChoiceField(
        Label.objects.filter(kind=Label.Kind.TYPE), required=False, empty_label="Any"
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        team = self.fields["team"]
        assert isinstance(team, forms.ModelChoiceField)
        team.queryset = user.teams.all()


def report_page(request: SignedInRequest) -> HttpResponseBase:
    form, document = ReportForm(request.user, request.GET), None
    if form.is_valid():
        with errors_shown_on(form):
            data = form.cleaned_data
            period = Period.asked_for(data["since"], data["until"])
            retype(form, vars(period))
            document = document_of(management_report(request.user, period, data["team"], data["case_type"]))
    if document and request.GET.get("format") == "pdf":
        return download_pdf(document)
    if document and request.GET.get("format") == "xlsx":
        return download(to_xlsx(document), file_name(document.title, "xlsx"))
    return render(request, "supervision/management_report.html", {"form": form, "report": document})
