from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebayes.web.intake.referrals.names import LIKELY, NameIndex
from tests.web.intake.referrals.name_pairs import NEAR, SAME, UNRELATED, matched

BORN = date(1990, 3, 4)


def found(asked, held, born=None, held_born=None):
    return bool(NameIndex([(1, held, held_born)]).like([asked], born))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë Exampleton", "ZOE EXAMPLETON"),
        ("Łukasz Wójcik", "Lukasz Wojcik"),
        ("Søren Müller", "Soeren Mueller"),
        ("Иван Петров", "Ivan Petrov"),
        ("Smith, John", "Mr John Smith"),
        ("Jon Smyth", "John Smith"),
        ("Jhon Smtih", "John Smith"),
        ("J. Smith", "John Smith"),
        ("John Paul Smith", "Smith John"),
        ("Mohammed Hussain", "Muhammad Husein"),
        ("Katherine O’Brien", "Catherine Obrien"),
        ("Abdul Rahman Aziz", "Abdulrahman Aziz"),
        ("Anne-Marie de la Cruz", "Annemarie Delacruz"),
        ("Exampleton", "Zoe Exampleton"),
        ("Sean Murphy", "Shaun Murphy"),
        ("Catherine Clark", "Kathryn Clarke"),
        ("Mohamed Ali", "Muhammad Ali"),
        ("Carl Meyer", "Karl Maier"),
        ("王伟", "Wang Wei"),
    ],
)
def test_spelling_order_and_accents_are_allowed_for(one, other):
    assert found(one, other)
    assert found(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("John Smith", "John Baker"),
        ("John Smith", "Mary Smith"),
        ("Ali Ali", "Ali Khan"),
        ("J S", "John Smith"),
        ("???", "John Smith"),
    ],
)
def test_other_people_are_not_offered(one, other):
    assert not found(one, other)
    assert not found(other, one)


def test_misses_and_false_matches_are_as_the_manual_says():
    counts = [(len(matched(pairs)), len(pairs)) for pairs in (SAME, NEAR, UNRELATED)]
    assert counts == [(49, 60), (10, 30), (0, 1770)]


def test_sound_alone_offers_a_match_but_never_makes_a_repeat():
    (match,) = NameIndex([(1, "Jane Smith", None)]).like(["John Smith"], None)
    assert match.score < LIKELY


def test_a_date_of_birth_finds_a_changed_surname_but_never_stands_alone():
    assert found("Mary Baker", "Mary Smith", BORN, "1990-03-04")
    assert not found("Tom Baker", "Mary Smith", BORN, "1990-03-04")


def test_namesakes_are_ranked_by_date_of_birth():
    births = ["1971-12-25", None, "1990-04-03", "1990-03-04"]
    names = NameIndex([(key, "John Smith", born) for key, born in enumerate(births)])
    assert [each.key for each in names.like(["John Smith"], BORN)] == [3, 2, 1, 0]


@settings(max_examples=40)
@given(st.lists(st.text(max_size=30), max_size=6), st.permutations(["Ada", "Byron", "Fictive"]))
def test_a_name_is_found_in_any_order_among_any_others(others, words):
    names = NameIndex([*((0, other, None) for other in others), (1, "Ada Byron Fictive", None)])
    assert names.like([" ".join(words)], None)[0].key == 1
    names.like(others, BORN)
