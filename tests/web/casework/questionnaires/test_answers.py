import pytest
from django.urls import reverse

from casebayes.model import load_model
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.casework.questionnaires.questions import questionnaires_of, questions_on
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from tests.web.factories import WORKED_MODEL, days_ago, template_model


@pytest.fixture
def case(unit):
    return unit.open_case(model=template_model("lone-actor"))


@pytest.fixture
def send(unit, case, client_for):
    def post(name, answers, to=case):
        usual = {
            "date": days_ago(0),
            "grade": "",
            "handling": "C",
            "nature": "opinion",
            "csrfmiddlewaretoken": "t",
        }
        url = reverse("questionnaires:answer", args=[to.pk, name])
        return client_for(unit.analyst).post(url, usual | answers, follow=True)

    return post


def stored(case):
    return list(case.reports.exclude(signal="opened").order_by("pk").values_list("signal", "value"))


def test_the_template_asks_all_four_questionnaires():
    model = load_model("lone-actor")
    sizes = {
        name: [len(question.options) for signal in signals for question in questions_on(model, signal)]
        for name, signals in questionnaires_of(model).items()
    }
    assert sizes == {"Motivation": [8, 6], "Embeddedness": [5], "Training": [3] * 8}


def test_an_uncertain_answer_is_stored_as_shares_once(case, send):
    unsure = {
        "motivation:0": ":unsure",
        "motivation:0:a6": "60",
        "motivation:0:a7": "40",
        "motivation:1": "v4",
    }
    send("Motivation", unsure)
    page = send("Motivation", unsure)
    assert stored(case) == [("motivation", "a6=0.6 a7=0.4 v4")]
    assert "Open to adopting violence (60%), Aligned with violence (40%)" in page.text


def test_unknown_is_no_evidence_and_absent_is(case, send):
    before = current_estimate(case).risk
    assert "nothing to record" in send("Training", {}).text
    assert "is not evidence" in send("Motivation", {"motivation:0": "a8"}).text
    assert current_estimate(case).risk == pytest.approx(before, rel=1e-9)
    send("Training", {"training_attacker_blade:0": "none"})
    assert stored(case) == [("motivation", "a8"), ("training_attacker_blade", "none")]
    assert current_estimate(case).risk < before


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"embeddedness:0:e2": "30"}, "add up to 80%"),
        ({"embeddedness:0:e2": "nan"}, "Enter a number"),
        ({"embeddedness:0:e2": "50", "date": days_ago(-3)}, "in the future"),
    ],
)
def test_a_fault_saves_nothing_and_loses_nothing(case, send, wrong, message):
    page = send(
        "Embeddedness", {"embeddedness:0": ":unsure", "embeddedness:0:e1": "50", "note": "Kept."} | wrong
    )
    assert message in page.text
    assert "Kept." in page.text
    assert stored(case) == []


def test_signals_of_every_kind_can_be_asked(unit, send):
    text = WORKED_MODEL.replace('\nkind = "', '\nquestionnaire = "All / any"\nkind = "')
    version = add_version(None, "asking", text)
    Activation.objects.create(version=version)
    case, zeros = unit.open_case(model=version.model), {"binary": "no", "count": "0", "measure": "0"}
    signals = {name: zeros[s.kind] for name, s in version.definition.signals.items() if s.kind in zeros}
    send("All / any", {f"{name}:0": value for name, value in signals.items()}, to=case)
    assert [signal for signal, _ in stored(case)] == list(signals) != []


def standing(case):
    return list(case.reports.exclude(signal="opened").filter(withdrawn=None).order_by("pk"))


def test_a_second_sitting_adds_only_what_is_new(case, send):
    first = {"training_attacker_blade:0": "none"}
    other = questionnaires_of(load_model("lone-actor"))["Training"][-1]
    send("Training", first | {"date": days_ago(2), "note": "From the interview."})
    page = send("Training", first | {f"{other}:0": "partial"})
    assert "recorded as 1 report; left out 1 answer" in page.text
    assert [each.signal for each in standing(case)] == ["training_attacker_blade", other]
    send("Training", first | {"note": "He said so again."})
    assert [each.note for each in standing(case)] == ["", "From the interview.\n\nHe said so again."]


def test_two_sittings_can_each_answer_half_of_a_lookup(case, send):
    send("Motivation", {"motivation:1": "v4"})
    send("Motivation", {"motivation:0": ":unsure", "motivation:0:a6": "60", "motivation:0:a7": "40"})
    send("Motivation", {"motivation:1": "v4"})
    assert [each.value for each in standing(case)] == ["a6=0.6 a7=0.4 v4"]
    assert len(stored(case)) == 2


@pytest.mark.parametrize(
    "news", [{"origin": "A second witness"}, {"grade": "1A"}, {"date": days_ago(1)}, {"embeddedness:0": "e1"}]
)
def test_another_source_month_or_answer_is_new_evidence(case, send, news):
    first = {"embeddedness:0": "e5", "date": days_ago(30)}
    send("Embeddedness", first)
    page = send("Embeddedness", first | news)
    assert len(standing(case)) == 2
    assert ("both now stand" in page.text) == ("embeddedness:0" in news)


def test_going_back_to_an_earlier_answer_is_new_evidence(case, send):
    for ago, answer in [(2, "e5"), (1, "e1"), (0, "e5")]:
        send("Embeddedness", {"embeddedness:0": answer, "date": days_ago(ago)})
    assert [each.value for each in standing(case)] == ["e5", "e1", "e5"]
