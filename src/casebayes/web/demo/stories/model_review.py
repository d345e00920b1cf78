"""A modeller has changed a model, and it awaits a second person's approval."""

from casebayes.model.editing import edit_text
from casebayes.web.catalogue.versions import live_version
from casebayes.web.demo.unit import Unit
from casebayes.web.modelling.workshop import drafts

_ANSWERS: dict[tuple[str, ...], object] = {
    ("states", "planning", "stay_days"): 120,
    ("states", "planning", "stay_weight"): 30,
    ("states", "planning", "next"): {"preparation": 0.3, "ideation": 0.65, "settled": 0.05},
    ("states", "planning", "source"): "A fictional review of closed cases.",
}


def tell(unit: Unit) -> None:
    modeller, live = unit.staff["modeller"], live_version(unit.models["targeted-violence"])
    start = drafts.start(modeller, live.model.name, live.text, "Started from version 1", live).latest()
    saved = drafts.save(modeller, start, edit_text(start.text, _ANSWERS), "Answered questions on ‘Planning’")
    why = "In our closed cases, planning was shorter than the template says, and more often led on."
    drafts.submit(modeller, saved, why)
