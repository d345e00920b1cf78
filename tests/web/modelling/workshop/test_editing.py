import random
import tomllib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casebayes.model import parse_model, template_names, template_text
from casebayes.model.editing import edit_text
from casebayes.web.modelling.workshop import drafts
from casebayes.web.modelling.workshop.elicitation.questions import SECTIONS
from casebayes.web.modelling.workshop.models import Draft
from casebayes.web.modelling.workshop.toml_merge import merge
from tests.web.factories import WORKED_MODEL, at_once
from tests.web.modelling.workshop.editor import Page, add, keys, remove


@pytest.mark.parametrize(
    "text", [WORKED_MODEL, template_text(template_names()[0])], ids=["worked", "template"]
)
def test_saving_any_page_unchanged_changes_nothing(unit, modeller, text):
    draft = drafts.start(unit.modeller, "ours", text, "")
    for key, section in SECTIONS.items():
        for part in ["", *(list(keys(draft).get(key, ()))[:6] if section.part else ())]:
            assert Page(modeller, draft, key, part).save().status_code == 302
    assert draft.revisions.count() == 1


def test_answers_become_chances_and_weights_and_comments_stay(unit, modeller):
    draft = drafts.start(unit.modeller, "ours", text := template_text("targeted-violence"), "")
    answers = {"next.preparation": 14.3, "next.ideation": 85.7, "next.settled": "", "next_weight": "30"}
    Page(modeller, draft, "states", "planning").save({f"states.planning.{k}": v for k, v in answers.items()})
    model = parse_model(draft.latest().text)
    assert model.states["planning"].next == {"preparation": 0.143, "ideation": 0.857}
    assert model.weight_of("states", "planning", "next") == 30
    remove(modeller, draft, "states", "attempted_attack")
    add(modeller, draft, "states", "Rehearsal")

    def comments(file):
        return [line[line.index("#") :] for line in file.splitlines() if "#" in line]

    assert comments(draft.latest().text) == comments(text)


def test_a_model_is_built_from_nothing_with_its_faults_beside_the_fields(modeller):
    modeller.post(reverse("workshop:new"), {"name": "Ours", "start": "nothing"})
    draft = Draft.objects.get()
    assert "Add the first stage" in modeller.get(draft.get_absolute_url()).text
    for label in ("Calm", "Harm done"):
        add(modeller, draft, "states", label)
    Page(modeller, draft, "states").save({"states.calm.prior": 100})
    Page(modeller, draft, "states", "calm").save({"states.calm.next.harm_done": 90})
    page = Page(modeller, draft, "states", "calm")
    assert "The shares add up to 90" in page.html
    assert [page.form.questions[name].key[-1] for name in page.form.errors] == ["stay_days"]
    assert "has 2 faults" not in modeller.post(draft.get_absolute_url(), {"comment": "Early"}).text
    assert not Draft.objects.get().submitted
    page.save({"states.calm.next.harm_done": 100, "states.calm.stay_days": 400})
    Page(modeller, draft, "states", "harm_done").save({"states.harm_done.incident": "on"})
    add(modeller, draft, "tasks", "Brooding")
    Page(modeller, draft, "tasks", "brooding").save({"tasks.brooding.active.default": 5})
    add(modeller, draft, "signals", "Mood", kind="category", levels="low, very high")
    Page(modeller, draft, "signals", "mood").save({"signals.mood.given.default.1": 100})
    add(modeller, draft, "signals", "Hours", kind="measure", tasks=["brooding"])
    hours = {f"signals.hours.given.{when}.{term}": 2 for when in ("on", "off") for term in ("mean", "sd")}
    Page(modeller, draft, "signals", "hours").save(hours)
    Page(modeller, draft, "signals", "assault").save({"signals.assault.given.default": 0.1})
    add(modeller, draft, "regimes", "Usual", share=100)
    Page(modeller, draft, "regimes", "usual").save({"regimes.usual.active.brooding.calm": 50})
    add(modeller, draft, "grades", "Seen first hand", share=95)
    modeller.post(draft.get_absolute_url(), {"comment": "The first"})
    model = Draft.objects.get().submitted.definition
    assert (model.incident_states, model.grades) == (["harm_done"], {"Seen first hand": 0.95})
    assert (model.signals["mood"].levels, model.signals["mood"].given) == (
        ["low", "very_high"],
        {"default": [0, 1]},
    )
    assert model.regimes["usual"].active == {"brooding": {"calm": 0.5}}


def test_removing_a_part_removes_its_mentions_and_can_be_undone(modeller, draft):
    remove(modeller, draft, "states", "motivated")
    remove(modeller, draft, "tasks", "choose_place")
    assert not {"motivated", "choose_place"} & set(
        draft.latest().text.replace('"', " ").replace(".", " ").split()
    )
    modeller.post(reverse("workshop:history", args=[draft.pk]), {"restore": 1})
    assert draft.latest().text == WORKED_MODEL


def test_shares_follow_their_levels(modeller, draft):
    Page(modeller, draft, "signals", "motivation").save({"signals.motivation.levels": "m4, m0, m1, m2, high"})
    assert keys(draft)["signals"]["motivation"]["given"]["disengaged"] == [0.01, 0.5, 0.3, 0.15, 0.04]


def test_bad_answers_are_refused_and_kept(modeller, draft):
    response = Page(modeller, draft, "states", "motivated").save(
        {
            "states.motivated.next.attack": "nan",
            "states.motivated.stay_days": "1e400",
            "states.motivated.source": "Kept",
        }
    )
    assert (len(response.context["answers"].errors), "Kept" in response.text) == (2, True)
    assert "only from conduct" in add(modeller, draft, "signals", "Religion", kind="binary").text
    assert "already" in add(modeller, draft, "states", "Failed Attack").text
    assert draft.revisions.count() == 1


@pytest.mark.parametrize(
    "text",
    [
        "states = 3\nsignals = []\nweights = 2\ngrades = 'a'",
        "[states]\na = 1\n'../<b>' = {next = {a = 'x'}, label = 2020-01-01, stay_days = inf}\n"
        "[signals.a]\nkind = 'category'\nlevels = ['x', 2]\ngiven.a = 4\nweight = nan\n"
        "lookup = {rows = ['r'], columns = ['c', 'd'], table = [[]]}",
    ],
)
def test_a_file_of_any_shape_has_its_pages(unit, modeller, text):
    draft = drafts.start(unit.modeller, "odd", text, "")
    assert modeller.get(draft.get_absolute_url()).status_code == 200
    for key, section in SECTIONS.items():
        parts = keys(draft).get(key)
        for part in ["", *(parts if section.part and isinstance(parts, dict) else ())]:
            page = Page(modeller, draft, key, part)
            assert "<b>" not in page.html
            changed = {name: "x" if one.kind == "one" else 3 for name, one in page.form.questions.items()}
            assert page.save(**changed).status_code in (200, 302)


def test_the_file_round_trips_and_bad_text_is_kept(modeller, draft):
    url, text = reverse("workshop:file", args=[draft.pk]), "# Zoë’s note\n" + WORKED_MODEL
    modeller.post(
        url, {"file": SimpleUploadedFile("ours.toml", text.replace("\n", "\r\n").encode("utf-8-sig"))}
    )
    assert modeller.get(reverse("workshop:download-draft", args=[draft.pk])).getvalue().decode() == text
    form = modeller.post(url, {"text": "name = oops"}).context["form"]
    assert ("line 1" in form.errors["text"][0], form["text"].value()) == (True, "name = oops")
    assert "UTF-8" in modeller.post(url, {"file": SimpleUploadedFile("a", b"\xff")}).text


def test_two_modellers_at_once_lose_nothing(modeller, colleague, client_for, draft):
    mine, theirs, late = (
        Page(one, draft, "states", "preparing") for one in (modeller, client_for(colleague), modeller)
    )
    theirs.save({"states.preparing.stay_days": 45, "states.preparing.source": "A panel"})
    mine.save({"states.preparing.phases": 4})
    typed = {"revision": 1, "text": WORKED_MODEL.replace("[grades]", "# Checked\n[grades]")}
    modeller.post(reverse("workshop:file", args=[draft.pk]), typed)
    refused = late.save({"states.preparing.stay_days": 70})
    assert "stay_days is now &#x27;45&#x27;" in refused.text
    assert keys(draft)["states"]["preparing"]["stay_days"] == 45
    late.save({"states.preparing.stay_days": 70}, overrule=refused.context["editing"].overrule)
    state = keys(draft)["states"]["preparing"]
    assert (state["stay_days"], state["phases"], state["source"]) == (70, 4, "A panel")
    assert "# Checked" in draft.latest().text


def test_an_edit_of_a_removed_part_is_a_clash(modeller, draft):
    page = Page(modeller, draft, "signals", "calls")
    remove(modeller, draft, "signals", "calls")
    assert "signals.calls was removed" in page.save({"signals.calls.once_per_days": 3}).text


def test_saves_in_the_same_instant_all_land(transactional_db, unit, draft):
    base = draft.latest()
    texts = [edit_text(base.text, {("grades", f"g{at}"): 0.5}) for at in range(4)]
    at_once(*(lambda text=text: drafts.save(unit.modeller, base, text, "") for text in texts))
    assert {"g0", "g1", "g2", "g3"} < set(keys(draft)["grades"])


def test_merging_random_edits_equals_making_both():
    chance, model = random.Random(1), parse_model(WORKED_MODEL)
    places = [("states", name, key) for name in model.states for key in ("stay_days", "harm", "prior")]
    places += [("states", "preparing", "next", to) for to in model.states]
    for _ in range(15):
        picked = [(key, chance.choice([None, chance.random()])) for key in chance.sample(places, 6)]
        mine, theirs = (edit_text(WORKED_MODEL, dict(half)) for half in (picked[:3], picked[3:]))
        merged = merge(WORKED_MODEL, mine, theirs)
        assert (merged.clashes, merged.comments_clash) == ({}, False)
        assert tomllib.loads(merged.text) == tomllib.loads(edit_text(WORKED_MODEL, dict(picked)))
