import pytest

from casebayes.model.protected import protected_trait
from tests.model.test_checks import BINARY, faults

TRAITS = """
    religion ethnicity nationality is_muslim postcode RELIGION isMuslim is-muslim religions nationalities
    réligion post_code home_postcode_area zip ZipCode sex gender is_male age age_band age18to24 aged_under_25
    date_of_birth disability is_disabled diagnosis mental_health_history autism race skin_colour is_black
    ethnic_group country_of_birth immigration_status sexual_orientation mosque_attendance attends_church
    wears_hijab surname first_language household_income political_affiliation religious_conversion
    muslim_threat threat_level_religion violence_by_muslim threat_of_muslim racial_abuse_and_religion
    hatred_and_ethnicity abuse_history_gender
"""
CONDUCT = """
    racial_abuse_reported antisemitic_threat sexual_harassment rage_outburst message_count islamophobic_abuse
    religious_hatred_incited racially_aggravated_assault gender_based_violence race_hate_posts
    disability_hate_crime anti_muslim_abuse threats_against_jewish_school abuse_of_disabled_people
    threatened_muslim_neighbour racial_or_religious_abuse white_van_hired black_market_purchase
    white_supremacist_material male_supremacist_posts disabled_camera threatening_language foreign_travel
    mosque_reconnaissance account_age sex_offence_conviction violent_disorder islamic_state_propaganda_shared
    damage_caused triage_stage trace_found engagement essex_trip transfer_of_funds manifesto_posted
    hostage_threat average_calls courage language_of_violence target_address_sought is default none
"""


@pytest.mark.parametrize("name", TRAITS.split())
def test_traits_and_proxies_are_spotted(name):
    assert protected_trait(name)


@pytest.mark.parametrize("name", CONDUCT.split())
def test_conduct_passes(name):
    assert protected_trait(name) is None


@pytest.mark.parametrize(
    ("label", "refused"),
    [
        ("Seen at victim's home address", False),
        ("Seen in the victim’s neighbourhood", False),
        ("Loitering near the ex-partner's place of residence", False),
        ("searched_for_home_address_of_the_target", False),
        ("Victim's postcode", True),
        ("Target neighbourhood", True),
        ("Seen at home address", True),
        ("Lives in the victim's neighbourhood", True),
        ("Muslim seen at victim's home address", True),
    ],
)
def test_going_to_another_s_home_is_conduct_and_living_somewhere_is_not(label, refused):
    assert bool(protected_trait(label)) == refused


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"signals.religion": BINARY}, "signals.religion"),
        ({"signals.seen.label": "Subject is Muslim"}, "signals.seen"),
        ({"tasks.attends_mosque": {"active": {"default": 0.1}}}, "tasks.attends_mosque"),
        ({"states.busy.label": "Asylum seeker"}, "states.busy"),
        ({"regimes.female": {"prior": 0}}, "regimes.female"),
        ({"signals.mood.lookup.rows_label": "Age"}, "signals.mood.lookup"),
        (
            {
                "signals.kind": {
                    "kind": "category",
                    "levels": ["white", "other"],
                    "given": {"default": [1, 0]},
                }
            },
            "signals.kind.levels",
        ),
    ],
)
def test_every_kind_of_predictor_is_checked(changes, key):
    (fault,) = faults(changes)
    assert fault.startswith(f"{key}: ")
    assert "protected trait" in fault
