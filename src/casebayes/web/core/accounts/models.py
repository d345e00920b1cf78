from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    ANALYST = "analyst"
    SUPERVISOR = "supervisor"
    MODELLER = "modeller"
    AUDITOR = "auditor"
    ADMINISTRATOR = "administrator"


def validate_roles(roles: list[str]) -> None:
    if not roles or not set(roles) <= set(Role.values):
        raise ValidationError("Choose at least one role from the list.")
    # An auditor reads every case, so one who did casework would escape need-to-know and check themselves.
    if Role.AUDITOR in roles and {Role.ANALYST, Role.SUPERVISOR} & set(roles):
        raise ValidationError("An auditor checks the casework, so cannot also be an analyst or supervisor.")


class Team(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="one_team_per_name",
                violation_error_message="A team has that name already.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username=User.normalize_username(username or ""))


class User(AbstractBaseUser):
    """A member of staff. Users are deactivated, never deleted, since the records name them."""

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField("full name", max_length=150)
    email = models.EmailField(blank=True, default="")
    """Where alerts go. It is never used to sign in."""
    daily_digest = models.BooleanField(default=False)
    roles = models.JSONField(default=list, validators=[validate_roles])
    """A list of ``Role`` values. Ask ``core.access`` what they allow."""
    teams = models.ManyToManyField(Team, related_name="members", blank=True)
    is_active = models.BooleanField("may sign in", default=True)
    must_change_password = models.BooleanField(default=False)
    sign_on_id = models.CharField(max_length=255, blank=True, default="")
    """The ``sub`` by which the single sign-on provider knows them."""
    second_factor_since = models.DateTimeField(null=True, blank=True, editable=False)
    """When their authenticator was set up, if they have one."""
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def role_labels(self) -> list[str]:
        return [role.label for role in Role if role in self.roles]

    @property
    def pending_step(self) -> str | None:
        """The name of the accounts route that they must finish before using anything else."""
        if self.must_change_password:
            return "password"
        # Someone with no password can only come through single sign-on, whose provider sees to this.
        if settings.SECOND_FACTOR_REQUIRED and self.has_usable_password() and not self.second_factor_since:
            return "second-factor"
        return None

    def get_session_auth_hash(self) -> str:
        """Changing the second factor ends other sessions, as changing the password does."""
        of_password, since = super().get_session_auth_hash(), self.second_factor_since
        return f"{of_password}:{since.timestamp()}" if since else of_password

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return super().normalize_username(username).strip().casefold()
