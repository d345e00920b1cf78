from types import SimpleNamespace as Row

from casebayes.assessment.report.labels import report_label, report_meaning
from casebayes.model import build_model, load_model

MODEL = load_model("targeted-violence")


def test_an_unsure_answer_is_spelt_out_with_its_shares():
    words = MODEL.signals["motivation"].wording
    assert report_meaning(Row(signal="motivation", value="g3=0.7 g4=0.3 v3"), MODEL) == (
        f"{words['g3']} (70%). {words['g4']} (30%). {words['v3']}"
    )
    assert report_meaning(Row(signal="threat_made", value="yes"), MODEL) == ""


def test_stages_are_named_by_their_labels_with_any_shares():
    unsure = Row(signal="override", value="planning=0.6 attempted_attack=0.4")
    assert report_label(unsure, MODEL) == "Override: Planning 60%, Attempted attack 40%"
    assert report_label(Row(signal="adjust:prior", value="planning"), MODEL) == "Own starting point: Planning"


def test_an_option_is_named_in_words():
    assert report_label(Row(signal="option", value="voluntary_support"), MODEL) == "Option: voluntary support"


def test_a_level_is_named_in_words():
    threat = {"kind": "category", "levels": ["Veiled", "Direct_threat"], "given": {"default": [0.5, 0.5]}}
    keys = MODEL.to_dict()
    keys["signals"]["tone"] = threat | {"label": "Tone"}
    assert report_label(Row(signal="tone", value="Direct_threat"), build_model(keys)) == "Tone: Direct threat"
