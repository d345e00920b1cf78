from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.module_loading import autodiscover_modules


class SearchConfig(AppConfig):
    name = "casebayes.web.casework.search"

    def ready(self) -> None:
        from casebayes.web.casework.search.sources import SOURCES

        autodiscover_modules("searchable")
        for source in SOURCES:
            if source.case == "case":
                post_save.connect(_note_write, source.model)


def _note_write(instance: Any, **_: object) -> None:
    from casebayes.web.casework.search.indexing import mark_stale

    mark_stale(instance.case_id)
