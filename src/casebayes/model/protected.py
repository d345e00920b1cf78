"""Spotting a protected trait, or a stock proxy for one, in a predictor's name.

This catches slips. It reads words, not meaning, so it cannot show that a model is fair.
"""

import re
import unicodedata

# Words and phrases that name a trait wherever they stand, unless they say whom hostile conduct is aimed at.
_TRAITS = {
    "religion or belief": """
        religion religious religiosity faith creed denomination muslim moslem islam islamic sunni shia salafi
        christian christianity catholic protestant jew jewish judaism hindu hinduism sikh sikhism buddhist
        buddhism atheist mormon hijab niqab burqa burka turban kippah halal kosher ramadan churchgoer devout
    """,
    "race or ethnicity": """
        race racial ethnic ethnicity caste ancestry complexion skin_colour skin_color skin_tone bame caucasian
        asian african arab hispanic latino latina latinx roma romani gypsy aboriginal indigenous
        middle_eastern non_white nonwhite person_of_colour person_of_color surname last_name family_name
        forename first_name given_name
    """,
    "nationality or origin": """
        nationality citizenship citizen national_origin country_of_origin origin_country birth_country
        birthplace of_birth birth_place born_in born_abroad born_overseas foreign_born foreign_national
        dual_national foreigner immigrant immigration migrant refugee asylum visa_status passport_country
        mother_tongue first_language native_language home_language language_spoken spoken_language
        native_speaker accent
    """,
    "where a person lives": """
        postcode post_code postal_code postal_district zipcode zip_code neighbourhood neighborhood
        census_tract lsoa home_address home_area of_residence lives_in
    """,
    "sex, gender or sexuality": """
        sex gender male female transgender nonbinary non_binary sexuality sexual_orientation gay lesbian
        bisexual homosexual heterosexual queer lgbt lgbtq pregnant pregnancy maternity marital
    """,
    "age": "age aged dob birthdate birth_date birth_year birthday years_old teenager elderly",
    "health or disability": """
        disability handicap wheelchair diagnosis diagnoses diagnosed illness mental_health mentally_ill
        disorder medical_condition medical_history health_condition psychiatric psychosis psychotic
        psychopathy schizophrenia schizophrenic bipolar depression autism autistic asperger neurodivergent
        neurodiversity adhd ptsd hiv medication genetic iq
    """,
    "politics or union membership": """
        political_affiliation political_opinion political_party political_view political_belief
        party_affiliation party_member party_membership trade_union union_member union_membership
    """,
    "income or class": """
        income poverty deprivation socioeconomic socio_economic social_class employment_status
        benefit_claimant credit_score free_school_meal
    """,
}

# Words with innocent uses too (a white van, a disabled camera). They count only among filler words.
_TRAITS_WHEN_ALONE = {
    "religion or belief": "mosque church synagogue temple gurdwara worship pray prayer convert beard veil",
    "race or ethnicity": "black white brown colour color skin minority traveller heritage",
    "nationality or origin": "foreign country language passport visa",
    "where a person lives": "zip postal address borough ward district area residence",
    "sex, gender or sexuality": "man men woman women boy girl trans married divorced",
    "age": "young youth old older teen minor juvenile",
    "health or disability": "disabled deaf blind depressed health",
    "income or class": "unemployed homeless",
}
_FILLER = """
    a an the is was has of to at or non not person people subject suspect individual adult status flag type
    group band code level home attend attended attendance attending go goes going visit wear wearing member
    membership regular regularly frequent frequency daily weekly count recent recently speak spoken
"""

_INNOCENT = """
    account_age report_age age_of_account age_of_report good_faith bad_faith islamic_state public_disorder
    violent_disorder sex_offence sex_offense sex_offender sex_offending sex_crime
"""
_HOSTILITY = """
    abuse abused abusing abusive assault assaulted attack attacked harass harassed harassing harassment hate
    hatred hostility hostile intimidation slur stalk stalked stalking threat threaten threatened threatening
    violence vandalism vandalised contempt supremacist supremacy supremacism incitement target targeted
    targeting reconnaissance
"""
# "Racial abuse" is conduct. "Muslim threat" is not, so only these may stand before a hostile word.
_MOTIVES = "race racial religious faith ethnic gender sex disability caste"
_LINKS = "based motivated aggravated"
_AIMED = "against at on to toward towards"
_AIMING = "anti abused assaulted attacked harassed hates stalked threatened threatens targets targeting"
# "Seen at the victim's home address" is where someone went, and not where they live.
_AT_RISK = """
    victim target complainant witness partner ex wife husband spouse colleague manager teacher judge
    protected_person person_at_risk
"""
_PLACES = "neighbourhood neighborhood home_address home_area postcode post_code place_of_residence"
_GOING = """
    seen sighted spotted found arrested stopped approach approached approaches visit visited visits attended
    went goes entered enters loitered loiters loitering waited waits waiting watched watches watching drove
    drives driving parked turned turns moved moves searched searches searching sought seeks looked looks asked
    asks obtained published posted sent left near outside
"""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _words(text: str) -> list[str]:
    """Lower-case words, split at punctuation, digits and capitals, without accents."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [word.lower() for word in _WORD.findall(plain)]


def _with_plurals(listed: str) -> set[str]:
    singulars = listed.split()
    return {*singulars, *(word[:-1] + "ies" if word.endswith("ty") else word + "s" for word in singulars)}


def _index(traits: dict[str, str]) -> dict[str, str]:
    return {phrase: trait for trait, listed in traits.items() for phrase in _with_plurals(listed)}


_TRAIT_OF, _TRAIT_WHEN_ALONE_OF = _index(_TRAITS), _index(_TRAITS_WHEN_ALONE)
_FILLER_WORDS, _HOSTILE_WORDS = _with_plurals(_FILLER), _with_plurals(_HOSTILITY)
_INNOCENT_PHRASE = re.compile(rf"(?<![a-z])({'|'.join(_INNOCENT.split())})s?(?![a-z])")
_WHOSE, _WHERE = (f"(?:{'|'.join(listed.split())})" for listed in (_AT_RISK, _PLACES))
_ANOTHERS_PLACE = re.compile(
    rf"(?<![a-z])(?:{_WHOSE}(?:_?s)?_{_WHERE}|{_WHERE}_of_(?:the_|an?_)?{_WHOSE}s?)(?![a-z])"
)
_LONGEST_PHRASE = 3


def protected_trait(text: str) -> str | None:
    """The protected trait that a name or label refers to, if any.

    >>> protected_trait("is_muslim"), protected_trait("racial_abuse_reported")
    ('religion or belief', None)
    """
    joined = _INNOCENT_PHRASE.sub("conduct", "_".join(_words(text)))
    if not {*_GOING.split(), *_HOSTILE_WORDS}.isdisjoint(_ANOTHERS_PLACE.sub("", joined).split("_")):
        joined = _ANOTHERS_PLACE.sub("place", joined)
    words = joined.split("_")
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            trait = _TRAIT_OF.get("_".join(words[start:end]))
            if trait and not _is_target(words[:start]) and not _is_motive(words[start], words[end:]):
                return trait
    telling = [word for word in words if word not in _FILLER_WORDS]
    if telling and all(word in _TRAIT_WHEN_ALONE_OF for word in telling):
        return _TRAIT_WHEN_ALONE_OF[telling[0]]
    return None


def _is_target(before: list[str]) -> bool:
    """Whether what follows is the object of hostility, as in "threats against a Jewish school"."""
    before = [word for word in before if word not in ("a", "an", "the") and word not in _TRAIT_OF]
    if before and before[-1] in _AIMING.split():
        return True
    if before[-1:] == ["of"]:
        return before[-2:-1] in (["abuse"], ["harassment"], ["hatred"], ["intimidation"], ["reconnaissance"])
    return bool(before) and before[-1] in _AIMED.split() and not _HOSTILE_WORDS.isdisjoint(before)


def _is_motive(word: str, after: list[str]) -> bool:
    """Whether the word says what kind of hostility follows, as in "gender-based violence"."""
    after = [later for later in after if later not in (*_LINKS.split(), *_MOTIVES.split(), "or", "and")]
    if after and after[0].startswith("supremac"):
        return True
    return word in _MOTIVES.split() and bool(after) and after[0] in _HOSTILE_WORDS
