"""A dissent from a plan as a whole hangs from no case, and may still call someone by name."""

import re
from collections.abc import Set

from django.db.models import Q, QuerySet

from casebayes.web.cases.models import Alias, Case, Edit, fold_name
from casebayes.web.panel.models import PlanDissent, PlanEntry

_GAP = "[erased]"
_WORD = re.compile(r"\w\w+")
_NO_NAMES = {"the", "of", "and"}
# These can be part of a name, but in small letters they carry a sentence, which may be about anyone.
_EVERYDAY = re.compile("an|at|by|can|do|for|from|he|in|is|it|known|may|no|not|on|or|so|to|unknown|will|with")


def strike_out_names(cases: QuerySet[Case]) -> None:
    """Take each word of these people's names and aliases, now or former, out of their teams' dissents."""
    aliases = Alias.objects.filter(subject__in=cases.values("subject")).values_list("name", flat=True)
    edits = Edit.objects.filter(case__in=cases).values_list("before", flat=True)
    former = [before.get(part, "").replace(";", " ") for before in edits for part in ("name", "aliases")]
    names = " ".join([*cases.values_list("subject__name", flat=True), *aliases, *former])
    words = set(_WORD.findall(fold_name(names))) - _NO_NAMES
    # Scripts with no capitals may have no spaces either, or vowel signs that end a match of \w.
    unspaced = [name for name in names.split() if name.upper() == name.lower() and name[0].isalpha()]
    listed_in = PlanEntry.objects.filter(case__in=cases).values("plan")
    dissents = PlanDissent.objects.filter(Q(plan__team__in=cases.values("team")) | Q(plan__in=listed_in))
    for pk, text in dissents.filter(case=None).values_list("pk", "text"):
        if (left := _without(text, words, unspaced)) != text:
            PlanDissent.objects.filter(pk=pk).update(text=left)


def _without(text: str, words: Set[str], unspaced: list[str]) -> str:
    for name in unspaced:
        text = text.replace(name, _GAP)
    return _WORD.sub(lambda word: _GAP if _is_name(word[0], words) else word[0], text)


def _is_name(word: str, words: Set[str]) -> bool:
    return fold_name(word) in words and not _EVERYDAY.fullmatch(word)
