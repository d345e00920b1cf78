"""Whatever is sent to the referral form is stored whole with a receipt, or refused with nothing stored."""

import random
from collections import Counter

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse

from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.models import Referral
from tests.strain.test_fuzz import damaged
from tests.web.strain.walking import undone

ROUNDS = 150
SOUND = {
    "summary": "Says he is coming to the ward tonight",
    "urgency": "yes",
    "at_risk": "Night nurses",
    "name": "Zoë Exampleton",
    "date_of_birth": "1990-03-25",
    "referrer": "Sam, on 2222",
    "page_id": "a",
}
TEXTS = ["", " ", "\0", "\r\n", "\u0301", "\u200b", "\u202e", "-", "'", "%", "😀", "李", "İ", "٣", "=1+1"]
TEXTS += ["ß" * 200, "ﷺ" * 200, "a " * 100, "x" * 201, "x" * 25_000, "<b>{{ 7 }}"]
TEXTS += ["0001-01-01", "2026-02-30", "9999-12-31"]
FILE_NAMES = ["a.txt", "a.pdf", ".", " ", "C:", "../a", "a\\b", "a\tb", "a;b=c", "a\0", "😀.jpg"]
FILE_NAMES += ["é" * 200, "x" * 300]


def body(chance):
    """Odd answers, odd files, or a sound form that is damaged on its way."""
    answers, names, kind = dict(SOUND), ["a.txt"], chance.choice(["answers", "files", "bytes"])
    if kind == "answers":
        answers |= {name: chance.choice(TEXTS) for name in chance.sample(sorted(SOUND), chance.randint(1, 2))}
    if kind == "files":
        names = chance.choices(FILE_NAMES, k=chance.choice([1, 1, 2, 6]))
    files = [SimpleUploadedFile("a", chance.randbytes(chance.choice([0, 1, 9, 99]))) for _ in names]
    for file, name in zip(files, names, strict=True):
        file._name = name  # Django would tidy a name that is given in the usual way.
    sent = encode_multipart(BOUNDARY, answers | {"uploads": files})
    return damaged(sent, chance) if kind == "bytes" else sent


def test_odd_and_damaged_forms(unit, case, client, client_for):
    url = make_link(unit.supervisor, unit.team, "Ward staff", "Ring 999.").get_absolute_url()
    analyst, taken = client_for(unit.analyst), Counter()
    for seed in range(ROUNDS):
        with undone():
            page = client.generic("POST", url, body(random.Random(seed)), MULTIPART_CONTENT)
            item = Referral.objects.first()
            assert page.status_code in (200, 400), seed
            assert (item is not None) == ("receipt" in (page.context or {})), seed
            taken[item is not None] += 1
            if item:
                assert item.receipt in page.text
                files = [reverse("intake:file", args=[item.pk, file.pk]) for file in item.files.all()]
                assert {analyst.get(each).status_code for each in (item.get_absolute_url(), *files)} == {200}
                triage.attach(unit.analyst, item, case)
                assert case.attachments.count() == len(files), seed
    assert min(taken[True], taken[False]) > ROUNDS / 5
