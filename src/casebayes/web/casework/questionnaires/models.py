from functools import lru_cache

from django.db import models
from django.urls import reverse
from django.utils import timezone

from casebayes.model import instrument as schema
from casebayes.model.names import MAX_NAME
from casebayes.model.tomlfile import MAX_LABEL
from casebayes.web.cases.models import Report
from casebayes.web.cases.models.case import CaseRecord, long_text
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce

_parse = lru_cache(maxsize=64)(schema.parse_instrument)


class Instrument(models.Model):
    """A structured-judgement instrument, through all its versions. The newest is the one offered."""

    name = models.CharField(max_length=MAX_LABEL, unique=True)
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def newest(self) -> "InstrumentVersion":
        return self.versions.latest("number")


class InstrumentVersion(WrittenOnce):
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["instrument", "number"], name="one_instrument_version_per_number")
        ]

    @property
    def definition(self) -> schema.InstrumentDefinition:
        return _parse(self.text)


class Appraisal(CaseRecord, WrittenOnce):
    """An instrument as one assessor completed it. Only the withdrawal is ever filled in later."""

    version = models.ForeignKey(InstrumentVersion, models.PROTECT, related_name="+")
    date = models.DateField(default=timezone.localdate)
    conclusion = models.CharField(max_length=MAX_NAME, blank=True)
    reasoning = long_text()
    withdrawn = models.DateField(null=True, blank=True)
    withdrawal_reason = long_text(blank=True)

    def get_absolute_url(self) -> str:
        return reverse("questionnaires:appraisal", args=[self.case_id, self.pk])

    @property
    def conclusion_words(self) -> str:
        definition = self.version.definition
        return (
            definition.scales[definition.conclusion].words(self.conclusion) if definition.conclusion else ""
        )


class Rating(WrittenOnce):
    """One item of an appraisal. A blank level means not known."""

    appraisal = models.ForeignKey(Appraisal, models.CASCADE, related_name="ratings")
    item = models.CharField(max_length=MAX_NAME)
    level = models.CharField(max_length=MAX_NAME, blank=True)
    critical = models.BooleanField(default=False)
    note = long_text(blank=True)
    reports = models.ManyToManyField(Report, related_name="ratings", blank=True)
