"""A caseload's figures, alone or with the rows and model files that reproduce them."""

import io
import zipfile
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from django.conf import settings
from django.utils import timezone
from django.utils.text import slugify

from casebayes.reporting.cautions import model_status
from casebayes.tables import table_bytes
from casebayes.web.cases.attention import Reason, reasons_for
from casebayes.web.cases.models import Case, Concern
from casebayes.web.cases.services.estimates import out_of_date, refresh
from casebayes.web.cases.services.frames import EXPORTED_FIELDS, frame_for
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks

FORMATS = ("csv", "xlsx", "zip")
_CASES_AT_ONCE = 1000
_FIELDS = {
    "case": "reference",
    "name": "subject__name",
    "status": "status",
    "owner": "owner__name",
    "team": "team__name",
    "area": "area",
    "route": "route",
    "opened": "opened_on",
    "closed": "closed_on",
    "review": "review_on",
    "concern": "concern",
    "release_date": "estimate__release_date",
}
_LABEL_COLUMNS = ("case_type", "tags")
_FIGURE_FIELDS = {
    "risk": "risk",
    "risk_at_large": "risk_at_large",
    "flags": "flag_kinds",
    **{
        name: f"estimate__{name}"
        for name in ("horizon", "risk_without_override", "counted_reports", "last_evidence", "error")
    },
}
_READ_ME = """figures.csv has each case's figures. Each folder has one model version and its cases' rows.
To work the open cases' figures out again:

{commands}

A closed case keeps its figure at closure. For that, give the as_of and known_at dates of its row in
figures.csv as --as-of and --known-at.

These files hold personal data, and erasing a person in casebayes cannot reach them.
"""


def file_name(format: str) -> str:
    return f"caseload-{timezone.localdate()}.{format}"


def export(
    user: User, case_ids: Sequence[int], format: str, progress: Callable[[float], None] = lambda _: None
) -> bytes:
    """The figures as CSV or xlsx, or an archive that also has the rows. Cases keep the order given."""
    versions = ModelVersion.objects.select_related("model")
    figures: list[dict[str, Any]] = []
    rows: dict[ModelVersion, list[pl.DataFrame]] = {}
    exported, hidden = [], figures_hidden(user)
    for done, ids in enumerate(chunks(case_ids, _CASES_AT_ONCE)):
        progress(done * _CASES_AT_ONCE / len(case_ids))
        found, frames = _snapshot(user, ids, with_rows=format == "zip")
        used = versions.in_bulk({case["estimate__version"] for case in found.values()})
        reasons, labels = reasons_for(user, found), _labels(list(found))
        about = {pk: (version, model_status(version.definition)) for pk, version in used.items()}
        figures += [
            _facts(case, reasons[pk])
            | ({} if hidden else _figures(case, *about[case["estimate__version"]]))
            | labels.get(pk, {})
            for pk in ids
            if (case := found.get(pk))
        ]
        exported += list(found)
        for version_id, frame in frames.items():
            rows.setdefault(used[version_id], []).append(frame)
    record(user, "case.export", exported, with_rows=format == "zip")
    table = (
        pl.DataFrame(figures, infer_schema_length=None)
        if figures
        else pl.DataFrame(schema=[*_FIELDS, *([] if hidden else _FIGURE_FIELDS), *_LABEL_COLUMNS])
    )
    return (
        _archive(table, rows) if format == "zip" else table_bytes(table, "csv" if format == "csv" else "xlsx")
    )


def _snapshot(
    user: User, ids: Sequence[int], with_rows: bool
) -> tuple[dict[int, dict[str, Any]], dict[int, pl.DataFrame]]:
    """Figures by case and rows by version, read again if a report lands between the two."""
    cases = visible_cases(user).filter(pk__in=ids)
    extra = [f"estimate__{name}" for name in ("version", "states", "regimes", "created_at")]
    while True:
        revisions = dict(cases.values_list("pk", "revision"))
        refresh(cases)
        found = {
            case["pk"]: case
            for case in cases.values("pk", *_FIELDS.values(), *_FIGURE_FIELDS.values(), *extra)
        }
        names: dict[int, dict[int, str]] = {}
        for pk, case in found.items() if with_rows else ():
            names.setdefault(case["estimate__version"], {})[pk] = case["reference"]
        frames = {version: frame_for(some, fields=EXPORTED_FIELDS) for version, some in names.items()}
        moved = out_of_date(Case.objects.filter(pk__in=found)).exists()
        if not moved and revisions == dict(cases.values_list("pk", "revision")):
            return found, frames


def _labels(ids: Sequence[int]) -> dict[int, dict[str, str | None]]:
    rows = Case.objects.filter(pk__in=ids).order_by("tags__folded_name")
    labels: dict[int, dict[str, str | None]] = {}
    for pk, case_type, tag in rows.values_list("pk", "case_type__name", "tags__name"):
        cells = labels.setdefault(pk, {"case_type": case_type, "tags": None})
        cells["tags"] = f"{cells['tags']}; {tag}" if cells["tags"] else tag
    return labels


def _cells(case: dict[str, Any], fields: dict[str, str]) -> dict[str, Any]:
    return {name: None if case[field] == "" else case[field] for name, field in fields.items()}


def _facts(case: dict[str, Any], reasons: list[Reason]) -> dict[str, Any]:
    return _cells(case, _FIELDS) | {
        "concern": case["concern"] and Concern(case["concern"]).name.lower(),
        "attention": " ".join(dict.fromkeys(reason.kind for reason in reasons)) or None,
    }


def _figures(case: dict[str, Any], version: ModelVersion, status: str | None) -> dict[str, Any]:
    today = timezone.localdate()
    return {
        **_cells(case, _FIGURE_FIELDS),
        "model": version.model.name,
        "version": version.number,
        "illustrative": version.definition.illustrative,
        "model_status": status,
        "as_of": case["closed_on"] or today,
        "known_at": timezone.localdate(case["estimate__created_at"]) if case["closed_on"] else today,
        **{f"state:{name}": share for name, share in case["estimate__states"]},
        **{f"regime:{name}": share for name, share in case["estimate__regimes"]},
    }


def _archive(figures: pl.DataFrame, rows: dict[ModelVersion, list[pl.DataFrame]]) -> bytes:
    buffer, commands = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("figures.csv", table_bytes(figures, "csv"))
        for place, (version, frames) in enumerate(rows.items(), 1):
            folder = f"{place}-{slugify(version.model.name)}-v{version.number}"
            archive.writestr(f"{folder}/model.toml", version.text)
            archive.writestr(f"{folder}/reports.csv", table_bytes(pl.concat(frames), "csv"))
            commands.append(
                f"casebayes assess {folder}/reports.csv --model {folder}/model.toml "
                f"--as-of {timezone.localdate()} --horizon {settings.HORIZON_DAYS}"
            )
        archive.writestr("README.txt", _READ_ME.format(commands="\n".join(commands)))
    return buffer.getvalue()
