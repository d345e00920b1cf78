"""Routes that exist only in tests: every component on one page, and views that must be refused."""

from django import forms
from django.http import HttpResponse
from django.template import engines
from django.urls import path

from casebayes.assessment.report.charts.history import history_chart
from casebayes.reporting import document as d
from casebayes.reporting.graph import graph_svg
from casebayes.web import urls
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.core.access import CASE_READERS, PUBLIC
from casebayes.web.core.routing import FORM, route
from casebayes.web.core.site.forms import DateField, posted
from casebayes.web.core.site.paging import page_of

PAGE = """{% extends "base.html" %}{% block title %}Components{% endblock %}{% block content %}
<div class="page-heading"><h1><span class="caption">{{ case.reference }}</span>{{ case.subject }}</h1>
<div class="actions"><a class="button" href="/">Add a report</a>
<button class="secondary" data-print>Print</button></div></div>
{% tabs "Case" %}{% tab "Assessment" "gallery" case.pk %}{% tab "Reports" "home" %}{% endtabs %}
<div class="with-sidebar"><div>{% flag_list result.flags model %}{% document report %}</div>
<aside class="card"><h2>Details</h2><dl class="summary"><div><dt>Owner</dt><dd>{{ case.owner }}</dd></div>
<div><dt>Opened</dt><dd>{{ case.opened_on|day }} {% tag "Open" "blue" %}</dd></div></dl></aside></div>
{% table "Cases" %}<thead><tr>{% sort_heading "Case" "case" "-risk" %}
{% sort_heading "Risk" "-risk" "-risk" %}
<th>Flags</th><th class="number">Chance</th></tr></thead><tbody>{% for row in page %}<tr><td>N-{{ row }}</td>
<td>{% risk result %}</td><td>{% for f in result.flags %}{% flag f model %} {% endfor %}</td>
<td class="number">{{ result.risk|percent }}</td></tr>{% endfor %}</tbody>{% endtable %}{% pagination page %}
<form method="post" class="narrow" novalidate>{% csrf_token %}{{ form }}<button>Save</button></form>
{% endblock %}"""


class ExampleForm(forms.Form):
    date = DateField(help_text="When it happened.")
    grade = forms.ChoiceField(choices=[("1A", "1A")], required=False)
    nature = forms.ChoiceField(choices=[("fact", "Fact"), ("opinion", "Opinion")], widget=forms.RadioSelect)
    note = forms.CharField(widget=forms.Textarea, required=False)
    restricted = forms.BooleanField(required=False)


def gallery(request, case):
    found = assess_case(case).explain()
    blocks = [
        d.Paragraph(found.summary(), lead=True),
        d.Figures([d.Figure("Risk", "about 3 in 1,000", "within 90 days"), d.Figure("Reports", "1")]),
        d.Notice(case.subject.name, "Take note"),
        d.Heading("Over time"),
        d.Chart(history_chart(found), "Risk over time", "The figures as of each date."),
        d.Drawing(graph_svg(found.model, found.result.states), "The model"),
        d.Columns(
            [[d.Bullets(["One", "Two"])], [d.Table(["Name", "Count"], [[case.subject.name, "2"]], [1])]]
        ),
    ]
    context = {
        "case": case,
        "model": found.model,
        "result": found.result,
        "report": d.Document("Report", blocks),
        "page": page_of(request, range(100), 3),
        "form": ExampleForm(posted(request)),
    }
    return HttpResponse(engines["django"].from_string(PAGE).render(context, request))


def broken(request):
    raise ValueError(request.GET["name"])


urlpatterns = [
    *urls.urlpatterns,
    route("gallery/<int:case_id>/", gallery, "gallery", CASE_READERS, FORM),
    route("broken/", broken, "broken", PUBLIC),
    path("undeclared/", lambda request: HttpResponse("reached")),
]
