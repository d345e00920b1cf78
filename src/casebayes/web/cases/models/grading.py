"""The scheme in which the unit grades what it is told."""

from django.db import models


class Scheme(models.TextChoices):
    UK = "uk", "UK 3x5x2: sources 1 to 3, and information A to E"
    ADMIRALTY = "admiralty", "Admiralty (NATO): sources A to F, and information 1 to 6"


class SchemeChoice(models.Model):
    """The newest stands. The audit log says who chose it."""

    scheme = models.CharField(max_length=20, choices=Scheme.choices)
