"""Learning a model in the app, from an uploaded log or from a model's stored cases.

The ``answers`` are those of the two forms in ``learning_forms``. Their ``model`` is the one to start from,
and ``cases_of`` names the model whose stored cases are the log.
"""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.fitting.settings import routine_options
from casebayes.frontends.params import listed_names
from casebayes.learning.from_template import predictable, widened
from casebayes.learning.kinds import Survey, named, survey
from casebayes.learning.learn import learn
from casebayes.learning.outline import CUSTODY
from casebayes.model import Model, Signal, State
from casebayes.model.editing import edit_text
from casebayes.model.schema import Reportable
from casebayes.progress import Progress
from casebayes.tables import ReadOptions, Upload, table_bytes
from casebayes.web.catalogue.models import CaseModel, ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import User
from casebayes.web.core.site.reading import for_a_page, read_options
from casebayes.web.modelling.workshop.studies import StudiedModel, StudyOutput, stored_rows
from casebayes.web.modelling.workshop.uploads import HOW_TO_READ

KIND = "learn"
HEADINGS = {"case": "Heading of the case", "date": "Heading of the date", "signal": "Heading of the kind"}
"""The labels of the fields that say which of a file's columns is which."""
_WORDING = {"label", "description", "red_flag", "prompt"}
_CONTEXT = r"^(opened|closed|option|circumstance:.*)$"


class _Log(NamedTuple):
    """``version`` is the one that its ``cases`` are stored under, if they are stored."""

    table: Upload
    options: ReadOptions | None
    cases: list[int]
    version: ModelVersion | None


def _log(user: User, answers: dict[str, Any], upload: Upload | None, progress: Progress) -> _Log:
    if upload:
        columns = {name: heading for name in HEADINGS if (heading := answers[f"{name}_heading"])}
        return _Log(upload, replace(read_options(answers), columns=columns), [], None)
    version = live_version(CaseModel.objects.get(name=answers["cases_of"]))
    rows = stored_rows(user, version.model.name, progress)
    cases = sorted(map(int, rows["case"].unique()))
    if not answers["model"]:
        rows = happenings(rows, version.definition)
    return _Log(Upload("the stored cases", table_bytes(rows, "csv")), None, cases, version)


def happenings(rows: pl.DataFrame, model: Model) -> pl.DataFrame:
    """Stored rows as a log: those that say that something happened, each under its label.

    An incident state becomes a kind of record. Openings, closings, options and circumstances are kept.
    Levels, measures, answers of no, watches and analysts' opinions have no place in a log.
    """
    signal, value = pl.col("signal"), pl.col("value")
    kinds = {
        name: one.label for name, one in model.signals.items() if one.kind in ("binary", "count", "event")
    }
    counts = [name for name, one in model.signals.items() if one.kind == "count"]
    incidents = {name: model.states[name].label for name in model.incident_states}
    is_incident = signal == "incident"
    happened = signal.is_in(list(kinds)) & ~value.is_in(["no", "0"]).fill_null(False)
    kept = rows.filter(pl.col("withdrawn").is_null(), happened | is_incident | signal.str.contains(_CONTEXT))
    return kept.with_columns(
        signal=pl.when(is_incident).then(value.replace(incidents)).otherwise(signal.replace(kinds)),
        value=pl.when(is_incident).then(pl.lit("yes")).otherwise(value),
        # Counts of 1 from one origin are separate events, which a log would take for one retold.
        origin=pl.when(~(signal.is_in(counts) & (value == "1"))).then("origin"),
    ).drop("coverage")


def survey_log(
    user: User, answers: dict[str, Any], upload: Upload | None, progress: Progress
) -> dict[str, Any]:
    """What the second form offers: each kind that could be the incident, and each circumstance."""
    log = _log(user, answers, upload, progress)
    try:
        found = survey(log.table, log.options)
    except InputError as error:
        raise for_a_page(error, {"columns": HOW_TO_READ}) from None
    template = StudiedModel.of(answers["model"]).model if answers["model"] else None
    kinds = _kinds_under(template, found) if template else found.rows
    if not kinds:
        raise InputError(f"There is no record of anything that happened in {found.name}.")
    known = template or (log.version.definition if log.version else None)
    parts: list[State | Signal] = [*known.states.values(), *known.signals.values()] if known else []
    harms = {part.label for part in parts if part.incident}
    holds = {name for name, one in known.circumstances.items() if one.restrains} if known else set()
    circumstances = {} if template else named(found.circumstances)
    return {
        "cases": log.cases,
        "kinds": [{"kind": kind, "rows": rows, "ticked": kind in harms} for kind, rows in kinds.items()],
        "circumstances": [
            {"kind": text, "ticked": text in holds} for name, text in circumstances.items() if name != CUSTODY
        ],
    }


def _kinds_under(template: Model, found: Survey) -> dict[str, int | None]:
    """The rows of each kind, by the template's label. Those of incident states are not told apart."""
    model, _ = widened(template, found, ())
    rows = Counter[str]()
    for text, count in found.rows.items():
        if topic := Vocabulary.of(model).topic(text):
            rows[topic.name] += count
    return {label: rows.get(name) for name, label in predictable(model, found).items()}


def run_learn(
    user: User, answers: dict[str, Any], upload: Upload | None, groups: Upload | None, progress: Progress
) -> StudyOutput:
    log = _log(user, answers, upload, progress)
    start = StudiedModel.of(answers["model"]) if answers["model"] else None
    stored = StudiedModel.of(f"version:{log.version.pk}") if log.version else start
    routine = routine_options(listed_names(answers["routine"]), stored.policy if stored else None, False)
    learned = learn(
        log.table,
        answers["incident"],
        horizon=answers["horizon"],
        as_of=answers["as_of"] or (None if upload else timezone.localdate()),
        template=start.model if start else None,
        red_flags=answers.get("red_flags", ()),
        restraint=answers.get("restraint", ()),
        groups=groups,
        routine=routine or (),
        keep_interventions=answers["keep_interventions"],
        options=log.options,
        progress=progress,
        **({"name": start.model.name} if start else {}),
    )
    edits = _wording_from(log.version.definition, learned.model) if log.version and not start else {}
    text = edit_text(learned.to_toml(), edits)
    return StudyOutput(learned.to_document(), text, start is not None, log.cases)


def _wording_from(stored: Model, learned: Model) -> dict[tuple[str, ...], Any]:
    """What the unit has said of each signal and circumstance. A log holds no red flags or prompts."""
    by_label = {one.label: one for one in stored.signals.values()}
    sources: dict[tuple[str, str], Reportable | None] = {
        **{("signals", name): by_label.get(one.label) for name, one in learned.signals.items()},
        **{("circumstances", name): stored.circumstances.get(name) for name in learned.circumstances},
    }
    return {
        (*key, name): words
        for key, part in sources.items()
        if part
        for name, words in part.model_dump(include=_WORDING, exclude_defaults=True).items()
    }
