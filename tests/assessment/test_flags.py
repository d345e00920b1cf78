import pytest

import casebayes
from casebayes.assessment.findings import Flag, FlagKind
from tests.tiny import day, reports

SOUND = {"grade": "1A"}


@pytest.fixture
def flags(worked):
    def flags_of(kind, *rows, as_of=200, model=worked):
        result = casebayes.assess(reports((0, "opened", ""), *rows), model, as_of=day(as_of))["c"]
        return [flag for flag in result.flags if flag.kind == kind]

    return flags_of


def test_a_sound_file_has_no_flags(worked):
    table = reports((0, "opened", ""), *((offset, "venue_visit", "no", SOUND) for offset in (1, 8, 15)))
    assert casebayes.assess(table, worked, as_of=day(20))["c"].flags == ()


def test_thin_evidence_is_not_thickened_by_retellings_rumours_or_opinions(flags):
    assert flags(FlagKind.THIN)
    assert flags(FlagKind.THIN, *[(190, "venue_visit", "no", {**SOUND, "origin": "one"})] * 5)
    assert flags(FlagKind.THIN, *[(190, "venue_visit", "no", {"grade": "3D"})] * 5)
    assert flags(FlagKind.THIN, *[(190, "judgement:disengaged", 2)] * 5)
    assert not flags(FlagKind.THIN, *[(190, "venue_visit", "no", SOUND)] * 3)


def test_stale_evidence(flags):
    old = (100, "venue_visit", "no")
    assert not flags(FlagKind.STALE, old, as_of=190)
    assert flags(FlagKind.STALE, old, (190, "judgement:disengaged", 2), as_of=191) == [
        Flag(FlagKind.STALE, day(100))
    ]
    assert not flags(FlagKind.STALE, old, (150, "watch:venue_visit", "start"))


def test_recent_incident(flags):
    assert flags(FlagKind.RECENT_INCIDENT, (20, "incident", "attack")) == [
        Flag(FlagKind.RECENT_INCIDENT, day(20))
    ]
    assert not flags(FlagKind.RECENT_INCIDENT, (19, "incident", "attack"))


@pytest.mark.parametrize(
    ("signal", "usual", "odd"),
    [("map_searches", 2, 40), ("calls", 0, 60), ("hours_away", 6, -30), ("hours_away", 6, 60)],
)
def test_a_recent_report_far_out_of_line_is_surprising(flags, signal, usual, odd):
    assert flags(FlagKind.SURPRISE, (195, signal, odd)) == [Flag(FlagKind.SURPRISE, day(195), signal)]
    assert not flags(FlagKind.SURPRISE, (195, signal, usual))
    assert not flags(FlagKind.SURPRISE, (150, signal, odd))


def test_surprise_depends_on_what_came_before(flags, worked):
    wary = worked.model_copy(update={"flags": worked.flags.model_copy(update={"surprise_below": 0.02})})
    hire = (195, "vehicle_hired", "yes")
    assert flags(FlagKind.SURPRISE, hire, model=wary)
    assert not flags(FlagKind.SURPRISE, (188, "override", "preparing"), hire, model=wary)


def test_possible_retelling(flags):
    def told(signal, value, *offsets):
        return ((offset, signal, value, {"origin": "log"}) for offset in offsets)

    assert flags(FlagKind.RETELLING, *told("venue_visit", "yes", 10, 12)) == [
        Flag(FlagKind.RETELLING, day(12), "venue_visit")
    ]
    assert not flags(FlagKind.RETELLING, *told("venue_visit", "yes", 10, 10))
    assert not flags(FlagKind.RETELLING, *told("calls", 1, 10, 12))
    assert not flags(FlagKind.RETELLING, *told("motivation", "m4", 10, 12))


def test_lapsed_watch(flags):
    start = (10, "watch:calls", "start")
    assert flags(FlagKind.LAPSED_WATCH, start, as_of=100) == [
        Flag(FlagKind.LAPSED_WATCH, day(100), "watch:calls")
    ]
    assert not flags(FlagKind.LAPSED_WATCH, start, as_of=99)
    for ending in ((150, "watch:calls", "stop"), (150, "watch:calls", "start"), (150, "closed", "")):
        assert not flags(FlagKind.LAPSED_WATCH, start, ending)


def test_assumed_opening(worked):
    result = casebayes.assess(reports((0, "calls", 2, {"recorded": day(9)})), worked, as_of=day(20))["c"]
    assert Flag(FlagKind.ASSUMED_OPENING, day(9)) in result.flags


CALMING = (190, "override", "disengaged=0.9 motivated=0.1", {"sequence": 5})
ALARMING = (170, "override", "preparing")


def hire(offset, **more):
    return offset, "vehicle_hired", "yes", {**SOUND, **more}


@pytest.mark.parametrize(
    ("rows", "raised"),
    [
        ([CALMING], []),
        ([hire(185), CALMING], []),
        ([CALMING, hire(197)], [FlagKind.CONTRADICTED_OVERRIDE]),
        ([CALMING, hire(185, recorded=day(198))], [FlagKind.OVERTAKEN_OVERRIDE]),
        ([CALMING, hire(190, sequence=4)], []),
        ([CALMING, hire(190, sequence=6)], [FlagKind.OVERTAKEN_OVERRIDE]),
        ([CALMING, (197, "motivation", "m0", SOUND)], []),
        ([ALARMING, hire(197)], []),
        (
            [ALARMING, *((offset, "map_searches", 0, SOUND) for offset in (177, 184, 191))],
            [FlagKind.CONTRADICTED_OVERRIDE],
        ),
    ],
)
def test_an_override_is_flagged_only_for_evidence_its_author_had_not_seen(flags, rows, raised):
    kinds = (FlagKind.CONTRADICTED_OVERRIDE, FlagKind.OVERTAKEN_OVERRIDE)
    assert [kind for kind in kinds if flags(kind, *rows)] == raised


def test_the_figure_without_the_override_is_always_given(worked):
    def result(*rows):
        return casebayes.assess(reports(*rows), worked, as_of=day(200))

    assert result(hire(185))["c"].risk_without_override is None
    assert result(hire(185), CALMING)["c"].risk_without_override == pytest.approx(result(hire(185))["c"].risk)
    assert result(CALMING)["c"].risk_without_override == result(CALMING).no_evidence_risk


@pytest.mark.parametrize(
    ("answer", "flagged"), [("a1 v5", True), ("a1=0.1 a2=0.9 v4", True), ("a1 v2", False), ("a7 v5", False)]
)
def test_willingness_filed_under_immune(flags, answer, flagged):
    found = flags(FlagKind.WILLING_BUT_IMMUNE, (190, "motivation", answer), model="lone-actor")
    assert found == [Flag(FlagKind.WILLING_BUT_IMMUNE, day(190), "motivation")] * flagged
