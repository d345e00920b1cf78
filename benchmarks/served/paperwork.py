"""What a unit gathers besides reports. It is written straight to the tables, which is far quicker."""

import json
import random
from datetime import date, timedelta

from django.db import connection
from django.utils import timezone

from casebayes.web.cases.models import Action, Decision, Disclosure, LastLook, Note, Report
from casebayes.web.casework.people.models import KeyDate, Link, Party
from casebayes.web.casework.supervision.models import Closure, Escalation
from casebayes.web.core.auditlog import chain
from casebayes.web.core.auditlog.models import SEVERAL_CASES, Entry, Head
from casebayes.web.core.database import insert_objects, insert_rows, writing
from casebayes.web.intake.referrals.models import Referral
from served import fiction

LOG_ENTRIES_A_CASE = 10
draw = random.Random(4)


def add_to_unit(cases):
    with writing():
        add_records(cases)
        looked = timezone.now() - timedelta(days=3)
        insert_objects(
            [LastLook(user_id=case.owner_id, case=case, at=looked, risk=case.risk) for case in cases]
        )
        for sort in (Escalation, Closure):
            insert_objects([sort(**_on(case), reason=_words()) for case in cases[100::400]])
        pairs = zip(cases[::20], cases[7::20], strict=False)
        insert_objects(
            [Link(**_on(one), other=other, kind="associate", reason=_words()) for one, other in pairs]
        )
        insert_objects([_referral(case, number) for number, case in enumerate(cases[::5])])
        _lengthen_log(cases)


def add_records(cases):
    """A note for each case listed, and other records for some."""
    insert_objects([Note(**_on(case), date=_day(-365, 0), text=_words()) for case in cases])
    insert_objects([Decision(**_on(case), summary=_words(4), reason=_words()) for case in cases[::4]])
    insert_objects([_action(case, is_done=bool(number % 5)) for number, case in enumerate(cases[::4])])
    insert_objects([Party(**_on(case), kind="person", name=_words(2)) for case in cases[::10]])
    insert_objects(
        [KeyDate(**_on(case), kind="event", date=_day(-200, 200), text=_words()) for case in cases[::10]]
    )
    briefs = [Disclosure(**_on(case), recipient=_words(2)) for case in cases[::20]]
    insert_objects(briefs)
    links = [
        (brief.pk, pk)
        for brief in briefs
        for pk in Report.objects.filter(case=brief.case).values_list("pk", flat=True)[:30]
    ]
    insert_rows(Disclosure.reports.through, ["disclosure_id", "report_id"], links)


def _on(case):
    return {"case": case, "author_id": case.owner_id}


def _words(count=12):
    return " ".join(draw.choices(fiction.vocabulary(), k=count))


def _day(earliest, latest):
    return date.today() + timedelta(days=draw.randint(earliest, latest))


def _action(case, is_done):
    done = {"done_at": timezone.now(), "done_by_id": case.owner_id} if is_done else {}
    return Action(**_on(case), text=_words(), assignee_id=case.owner_id, due_on=_day(-10, 60), **done)


def _referral(case, number):
    """One in eight is still waiting."""
    decided = {
        "status": "attached",
        "case": case,
        "decided_by_id": case.owner_id,
        "decided_at": timezone.now(),
    }
    return Referral(
        team_id=case.team_id,
        author_id=case.owner_id,
        name=fiction.name(10**6 + number),
        summary=_words(),
        received_on=_day(-300, 0),
        **(decided if number % 8 else {}),
    )


def _lengthen_log(cases):
    """A quarter of the entries list a page of cases."""
    head, now, ids, rows = Head.objects.get(), timezone.now(), [case.pk for case in cases], []
    for number in range(head.number + 1, head.number + 1 + LOG_ENTRIES_A_CASE * len(cases)):
        case = draw.choice(cases)
        act = ("case.read", case.pk, {})
        if number % 4 == 0:
            act = ("case.list", SEVERAL_CASES, {"cases": draw.choices(ids, k=50)})
        entry = Entry(number, now, case.owner_id, *act)
        head.number, head.digest = number, chain._digest(entry, head.digest)
        at = connection.ops.adapt_datetimefield_value(now)
        rows.append((number, at, case.owner_id, *act[:2], json.dumps(act[2]), head.digest))
    insert_rows(Entry, ["number", "at", "user_id", "action", "case_id", "details", "digest"], rows)
    head.save()
