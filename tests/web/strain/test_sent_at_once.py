"""Apart from ``test_sent_twice``, whose shared unit holds a transaction that would block these threads."""

from copy import deepcopy

from django.urls import reverse

from tests.web.factories import at_once
from tests.web.strain.test_sent_twice import answer_of, send


def test_sendings_at_once_issue_one_brief(transactional_db, unit, case, client_for):
    url, first = reverse("briefs:new", args=[case.pk]), client_for(unit.analyst)
    clients = [deepcopy(first) for _ in range(3)]
    typed = {"recipient": "Dr Partner", "summary": "A threat.", "request": "Take care."}
    answers = at_once(*(lambda c=c: answer_of(send(c, url, typed)) for c in clients))
    assert (len(set(answers)), answers[0][2][:4], case.disclosures.count()) == (1, b"%PDF", 1)
