from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from casebayes.web.cases.models import Case, Disclosure
from casebayes.web.casework.people.merge import with_merged
from casebayes.web.core.access import workable_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.governance.retention import erasure, receipts, redaction, schedule
from casebayes.web.governance.retention.forms import EraseForm, KeepForm
from casebayes.web.governance.retention.mentions import mention_rows
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.erasure import loose_items

_MOST_MENTIONS = 900  # Django takes 1,000 fields in a form.


def due(request: SignedInRequest) -> HttpResponse:
    schedule.raise_due_reviews()
    owed = schedule.owed_reviews(request.user).select_related("case__subject", "case__owner")
    page = page_of(request, owed.order_by("case__opened_on", "pk"))
    record(request.user, "retention.list", [review.case_id for review in page])
    return render(request, "retention/due.html", {"page": page, "years": settings.RETENTION_YEARS})


def keep(request: SignedInRequest, case: Case) -> HttpResponse:
    form = KeepForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            schedule.keep(request.user, case, form.cleaned_data["reason"])
            messages.success(request, "The case is kept, and its period starts again today.")
            return redirect("retention:due")
    record(request.user, "case.read", case)
    context = {"case": case, "form": form, "years": settings.RETENTION_YEARS}
    return render(request, "retention/keep.html", context)


def erase(request: SignedInRequest, case: Case) -> HttpResponse:
    cases = workable_cases(request.user).exclude(pk=case.pk)
    merged = with_merged(Case.objects.filter(pk=case.pk))
    others = list(cases.filter(subject__in=merged.values("subject")).exclude(pk__in=merged))
    found = redaction.survey(request.user, case)
    listed = found.visible[:_MOST_MENTIONS]
    form = EraseForm(posted(request), case, others, listed)
    mentions = [each.key for each in listed]
    confirmation = Confirmation(form, lambda: (mentions, _erased_with(case)))
    if form.is_valid():
        chosen = [other for other in others if other.pk in form.cleaned_data.get("others", ())]
        with errors_shown_on(form):
            ground, ticked = form.cleaned_data["ground"], form.cleaned_data["redact"]
            erasure.erase(request.user, [case, *chosen], ground, found, ticked, confirmation.check)
            return redirect("retention:receipt", case.pk)
    record(request.user, "case.read", case)
    if listed:
        record(
            request.user, "retention.list_mentions", sorted({pk for each in listed for pk in each.case_ids})
        )
    briefed = Disclosure.objects.filter(Q(case=case) | Q(case__in=cases.filter(pk__in=merged)))
    context = {
        "case": case,
        "form": form,
        "mentions": [
            row | {"fixed": redaction.why_fixed(row["mention"].place)} for row in mention_rows(listed)
        ],
        "ticked": set(request.POST.getlist("redact")),
        "unlisted": len(found.visible) - len(listed),
        "merged": cases.filter(pk__in=merged),
        "disclosures": sorted(set(briefed.values_list("recipient", flat=True))),
        "namesakes": visible_referrals(request.user).filter(pk__in=loose_items(case.subject)[1])[:20],
    }
    return render(request, "retention/erase.html", context)


def _erased_with(case: Case) -> list[int]:
    return sorted(with_merged(Case.objects.filter(pk=case.pk)).values_list("pk", flat=True))


def receipt(request: SignedInRequest, number: int) -> HttpResponse:
    return render(request, "retention/receipt.html", receipts.read_receipt(request.user, number))
