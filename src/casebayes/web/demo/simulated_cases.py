"""The bulk of the caseload: cases drawn from three of the templates, with reports that come late."""

from functools import partial
from itertools import product
from random import Random

import polars as pl

from casebayes.assessment.assess import assess
from casebayes.simulation.simulate import simulate
from casebayes.web.cases.models import Case, Concern, Handling, Nature, Report
from casebayes.web.cases.services.concern import LONGEST_GAP_DAYS
from casebayes.web.cases.services.opening import CaseToOpen
from casebayes.web.catalogue.versions import live_version
from casebayes.web.demo.dates import age_of, days_ago
from casebayes.web.demo.unit import AREAS, Unit

_CASES = {"lone-actor": 80, "targeted-violence": 76, "vehicle-attack": 40}
_DAYS = 720
_GRADES = ("1A", "1A", "1B", "1B", "2A", "2B", "2B", "2C", "2D", "3C")
_FIRST_NAMES = "Alex Bobbie Charlie Drew Ellis Frankie Glen Harper Indy Jo Kit Lee Morgan Noel"
_SURNAMES = (
    "Madeupson Notreal Fictionby Pretendale Inventon Sampleworth Mockridge "
    "Placeholder Fablewick Dummington Storyman Figmentry Nonesuch Testerly"
)
_AT_RISK_SURNAMES = "Anybody Dreamtup Exampleton Imaginer Makebelieve Supposey Talesworth Yarnold"
_ROUTES = ("Police", "Police", "Employer", "Health service", "College", "Member of the public")
# The fact that a case was opened on, and what the person at risk is to its subject.
_FACTS = {
    "A written threat was handed in by the person who received it.": "A former manager",
    "Two witnesses gave statements about a threat made in public.": "A neighbour",
    "Posts calling for violence were confirmed as coming from the person’s account.": "Named in the posts",
    "Was cautioned for harassment, and then repeated the conduct.": "A former colleague",
}
_RATINGS = {
    Concern.LOW: "No sign of planning, and no recent contact with the person at risk.",
    Concern.MODERATE: "Warning signs in the past six months, but nothing to suggest that harm is near.",
}
_WARNING_SIGN_DAYS = 180
# The circumstances that may come and go at random. The others need a story, and dates to go with it.
_PASSING = ("weapon_access", "substance_misuse", "no_contact_order", "major_loss")


def add_crowd(unit: Unit) -> list[Case]:
    chance, paperwork_chance = Random(1), Random(2)
    names = [" ".join(pair) for pair in product(_FIRST_NAMES.split(), _SURNAMES.split())]
    chance.shuffle(names)
    drawn = [(model, rows) for model, count in _CASES.items() for rows in _draw(unit, model, count)]
    drawn.sort(key=lambda pair: pair[1]["date"][0])
    news = [
        _new_case(unit, number, name, model, age_of(rows["date"][0]), chance)
        for number, (name, (model, rows)) in enumerate(zip(names, drawn, strict=True), 101)
    ]
    cases = unit.open_all(news)
    for case, (_, rows) in zip(cases, drawn, strict=True):
        written = _live_through(unit, case, rows, chance)
        if not case.is_closed:
            _write_up(unit, case, written, paperwork_chance)
    return cases


def _draw(unit: Unit, model: str, count: int) -> list[pl.DataFrame]:
    """Each case's rows. One in five is picked from a large pool for its worrying first month.

    Picking by the evidence, and never by what followed, gives audits some incidents and keeps them fair.
    """
    definition, today = live_version(unit.models[model]).definition, days_ago(0)
    rates = {name: 0.02 for name, signal in definition.signals.items() if signal.questionnaire == "Training"}
    rates |= {f"circumstance:{name}": 0 for name in definition.circumstances if name not in _PASSING}
    draw = partial(simulate, definition, seed=1, as_of=today, rate=0.3, rates=rates, grades=_GRADES)

    pool = draw(cases=count * 80, days=28, first_case=count + 1).reports
    risks = assess(pool, definition, as_of=today).to_polars()
    picked = risks.top_k(count // 5, by="risk")["case"].str.extract(r"(\d+)").cast(int).sort()
    # A case begins alike in any run of whole weeks.
    worrying = [draw(cases=1, days=7 * (18 + number % 80), first_case=number).reports for number in picked]
    ordinary = draw(cases=count - len(worrying), days=_DAYS, stagger_days=700).reports
    return [*worrying, *ordinary.partition_by("case")]


def _new_case(unit: Unit, number: int, name: str, model: str, ago: int, chance: Random) -> CaseToOpen:
    team, owner = chance.choice([("North", "analyst")] * 3 + [("South", "analyst2")] * 2)
    return unit.new_case(
        f"{team[0]}-{number:04}",
        name,
        model,
        ago,
        chance.choice(list(_FACTS)),
        team=unit.teams[team],
        owner=unit.staff[owner if chance.random() < 0.9 else "supervisor"],
        area=chance.choice(AREAS[team]),
        route=chance.choice(_ROUTES),
        date_of_birth=days_ago(chance.randrange(20 * 365, 60 * 365)),
        restricted=chance.random() < 0.03,
        review_on=days_ago(-chance.randrange(-4, 90)),
    )


def _live_through(unit: Unit, case: Case, rows: pl.DataFrame, chance: Random) -> list[Report]:
    """Returns the incidents and graded reports that reached the unit."""
    written = []
    age, eventful = age_of(case.opened_on), "incident" in rows["signal"]
    closing = chance.randrange(10, age - 150) if age > 200 and not eventful and chance.random() < 0.3 else -1
    # The share of the drawn reports that reach the unit: most at first, and few for a neglected case.
    at_first, later = (0.1, 0) if chance.random() < 0.1 else (1, 0.1)
    for day, signal, value, grade, coverage in rows.drop("case").iter_rows():
        ago, late = age - (day - case.opened_on).days, chance.choice((0, 0, 0, 1, 1, 2, 4, 9, 25))
        arrives = chance.random() < (at_first if age - ago < 56 else later)
        if signal == "incident":
            written.append(unit.report(case, ago, signal, value))
        elif signal.startswith("circumstance:"):
            if ago > closing:
                unit.report(case, ago, signal, value, grade="1A")
        elif signal != "opened" and ago - late > closing and arrives:
            row = unit.report(
                case,
                ago,
                signal,
                value,
                late=late,
                grade=grade,
                coverage=coverage,
                origin=f"log-{chance.randrange(10**6):06}",
                handling=Handling.CONDITIONS if chance.random() < 0.2 else Handling.SHAREABLE,
                nature=Nature.FACT if grade.endswith(("A", "B")) else Nature.OPINION,
            )
            written.append(row)
    if closing > 0:
        unit.close(case, closing, "No further concern at review.")
    elif age > 60 and chance.random() < 0.2:
        option, summary = chance.choice(
            [("check_in", "Check in regularly"), ("voluntary_support", "Offer voluntary support")]
        )
        unit.decide(case, chance.randrange(7, age - 14), option, summary, "Agreed at the weekly panel.")
    return written


def _write_up(unit: Unit, case: Case, reports: list[Report], chance: Random) -> None:
    """The staff rate a case by its reports and never by its figure, so the two sometimes differ."""
    age, write = age_of(case.opened_on), unit.paperwork
    is_worrying = any(
        age_of(each.date) < _WARNING_SIGN_DAYS and (each.value == "yes" or each.signal == "incident")
        for each in reports
    )
    level = Concern.MODERATE if is_worrying else Concern.LOW
    gap, is_overdue = LONGEST_GAP_DAYS[level], chance.random() < 0.02
    rated = min(age, gap + 2 if is_overdue else chance.randrange(1, gap - 5))
    write.concern(case, rated, level, _RATINGS[level])
    write.summary(case, rated, f"{case.basis_fact} {_RATINGS[level]}")
    name = f"{chance.choice(_FIRST_NAMES.split())} {chance.choice(_AT_RISK_SURNAMES.split())}"
    party = write.at_risk(case, age, name, f"{_FACTS[case.basis_fact]}.")
    write.safety_plan(party, rated, "Has had safety advice, and a number to ring at any hour.")
