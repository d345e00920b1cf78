"""Who may do what, and which cases they may see. Pages, API, search, exports and totals all ask here."""

from dataclasses import dataclass

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import Http404

from casebayes.web.cases.models import Case
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.core.database import execute


@dataclass(frozen=True)
class Rule:
    """The roles that may do something. Join rules with ``|``."""

    roles: frozenset[Role] = frozenset()
    public: bool = False

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(self.roles | other.roles, self.public or other.public)

    def admits(self, user: User | AnonymousUser) -> bool:
        held = user.roles if isinstance(user, User) and user.is_active else ()
        return self.public or not self.roles.isdisjoint(held)

    def require(self, user: User | AnonymousUser) -> None:
        if not self.admits(user):
            raise PermissionDenied

    def held_by(self, field: str = "") -> Q:
        """A filter for users with one of the roles, active or not, or for rows whose ``field`` is one."""
        # SQLite has no JSON containment, so the list's text is searched on both databases.
        lookup = f"{field}__roles__icontains" if field else "roles__icontains"
        return Q(*((lookup, f'"{role}"') for role in sorted(self.roles)), _connector=Q.OR)

    def users(self) -> QuerySet[User]:
        """Everyone whom the rule admits."""
        return User.objects.filter(self.held_by(), is_active=True)


PUBLIC = Rule(public=True)
SIGNED_IN = Rule(frozenset(Role))
ANALYSTS = Rule(frozenset({Role.ANALYST}))
SUPERVISORS = Rule(frozenset({Role.SUPERVISOR}))
MODELLERS = Rule(frozenset({Role.MODELLER}))
AUDITORS = Rule(frozenset({Role.AUDITOR}))
ADMINISTRATORS = Rule(frozenset({Role.ADMINISTRATOR}))
CASEWORKERS = ANALYSTS | SUPERVISORS
CASE_READERS = CASEWORKERS | AUDITORS

# What a template may ask of a user, as in ``{% if user|may:"work_on_cases" %}``. It never reads a role.
ABILITIES = {
    "work_on_cases": CASEWORKERS,
    "supervise": SUPERVISORS,
    "build_models": MODELLERS,
    "approve_models": MODELLERS | SUPERVISORS,
    "audit": AUDITORS,
    "manage_accounts": ADMINISTRATORS,
}

# Nearly every query holds these, and Django takes longer to write one than the database to run it.
_TEAMS_OF = "SELECT team_id FROM accounts_user_teams WHERE user_id = %s"
_CASES_NAMING = "SELECT case_id FROM cases_case_readers WHERE user_id = %s"
_IN_SHADOW = "SELECT 1 FROM cases_shadowperiod WHERE ended_at IS NULL"


def visible_cases(user: User) -> QuerySet[Case]:
    """The cases that a user may see.

    Caseworkers see their teams' cases and any on which they are named. A restricted case is hidden
    from the team's analysts, other than its owner. Auditors see every case; other roles see none.
    """
    if AUDITORS.admits(user):
        return Case.objects.all()
    if not CASEWORKERS.admits(user):
        return Case.objects.none()
    by_team = Q(team__in=RawSQL(_TEAMS_OF, [user.pk]))
    if not SUPERVISORS.admits(user):
        by_team &= Q(restricted=False) | Q(owner=user)
    return Case.objects.filter(by_team | Q(pk__in=RawSQL(_CASES_NAMING, [user.pk])))


def may_work_on_case(user_field: str) -> Q:
    """A filter for records with a ``case`` that the user in this field may change."""
    user = OuterRef(user_field)
    in_team = Exists(User.teams.through.objects.filter(user=user, team=OuterRef("case__team")))
    named = Exists(Case.readers.through.objects.filter(user=user, case=OuterRef("case")))
    let_in = Q(case__restricted=False) | Q(case__owner=F(user_field)) | SUPERVISORS.held_by(user_field)
    works = Q(**{f"{user_field}__is_active": True}) & CASEWORKERS.held_by(user_field)
    return works & (Q(in_team) & let_in | Q(named))


def among(cases: QuerySet[Case], field: str = "case") -> Exists:
    """A filter like ``case__in=cases``, for a few records among many cases: it does not list them first."""
    return Exists(cases.filter(pk=OuterRef(field)))


def workable_cases(user: User) -> QuerySet[Case]:
    """The cases that a user may change."""
    CASEWORKERS.require(user)
    return visible_cases(user)


def modelling_cases(user: User) -> QuerySet[Case]:
    """The cases whose rows a modeller may study, through ``frames.pseudonymised_frame`` alone."""
    MODELLERS.require(user)
    return Case.objects.filter(restricted=False, merged_into=None)


def visible_case(user: User, case_id: int) -> Case:
    """One case, freshly read. A hidden case and a missing one raise the same ``Http404``."""
    case = visible_cases(user).select_related("subject", "owner", "team", "model").filter(pk=case_id).first()
    if case is None:
        raise Http404
    return case


def workable_case(user: User, case_id: int) -> Case:
    CASEWORKERS.require(user)
    return visible_case(user, case_id)


def stored_case_id(case_id: int | None) -> int | None:
    """The id, if there is such a case. For the audit log alone, since it reveals hidden cases."""
    return Case.objects.filter(pk=case_id).values_list("pk", flat=True).first() if case_id else None


def overseen_teams(user: User) -> QuerySet[Team]:
    """The teams whose plans and minutes a user may read: a supervisor's own, and all for an auditor."""
    (SUPERVISORS | AUDITORS).require(user)
    return Team.objects.all() if AUDITORS.admits(user) else user.teams.all()


def may_manage(user: User, case: Case) -> bool:
    """Whether a user who can work on a case may also hand it over, or change who sees it."""
    return user.pk == case.owner_id or SUPERVISORS.admits(user)


def figures_hidden(user: User | AnonymousUser) -> bool:
    """Whether shadow mode keeps from a user the risk and stages of cases, and all that rests on them."""
    return CASEWORKERS.admits(user) and bool(execute(_IN_SHADOW))
