from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.module_loading import autodiscover_modules


class SearchConfig(AppConfig):
    name = "casebayes.web.casework.search"

    def ready(self) -> None:
        from casebayes.web.casework.search.referrals import forget_referrals
        from casebayes.web.casework.search.sources import FORMER_NAME, SOURCES
        from casebayes.web.intake.referrals.models import Referral, contents_changed

        autodiscover_modules("searchable")
        for source in [*SOURCES, FORMER_NAME]:
            if source.owner == "case":
                post_save.connect(_note_write, source.model)
        post_save.connect(_note_referral, Referral)
        contents_changed.connect(forget_referrals)


def _note_write(instance: Any, **_: object) -> None:
    from casebayes.web.casework.search.indexing import mark_stale

    mark_stale(instance.case_id)


def _note_referral(instance: Any, **_: object) -> None:
    from casebayes.web.casework.search.referrals import forget_referrals

    forget_referrals([instance.pk])
