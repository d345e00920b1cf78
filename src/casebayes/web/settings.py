"""Django's settings. What an operator may change is in ``environment``."""

import secrets
from datetime import timedelta

import django_stubs_ext
from csp.constants import NONE, SELF

from casebayes.web.core import environment

django_stubs_ext.monkeypatch()

PUBLIC_URL = environment.public_url()
HORIZON_DAYS = 90
FICTIONAL = False  # The demo sets it.
MAX_UPLOAD_BYTES = 256 * 2**20
RETENTION_YEARS = environment.retention_years()
SIGN_ON = environment.sign_on()
SECOND_FACTOR_REQUIRED = environment.second_factor_required()

DEBUG = False
# Only tools that never serve, such as the type checker, run before the key has been made.
SECRET_KEY = environment.secret_key() or secrets.token_urlsafe(50)
DATABASES = {"default": environment.database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20  # A form or a JSON body, apart from files.
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "casebayes.web.core.uploads.Nameless",
]
ROOT_URLCONF = "casebayes.web.urls"

INSTALLED_APPS = [
    "casebayes.web.core.site",
    "casebayes.web.core.accounts",
    "casebayes.web.core.signin",
    "casebayes.web.core.auditlog",
    "casebayes.web.catalogue",
    "casebayes.web.cases",
    "casebayes.web.core.jobs",
    "casebayes.web.intake.referrals",
    "casebayes.web.casework.caseload",
    "casebayes.web.intake.imports",
    "casebayes.web.casework.attention",
    "casebayes.web.casework.alerts",
    "casebayes.web.casework.today",
    "casebayes.web.api",
    "casebayes.web.governance.administration",
    "casebayes.web.governance.retention",
    "casebayes.web.governance.backup",
    "casebayes.web.governance.oversight",
    "casebayes.web.casework.casefile",
    "casebayes.web.panel",
    "casebayes.web.casework.people",
    "casebayes.web.casework.attachments",
    "casebayes.web.casework.documents",
    "casebayes.web.casework.search",
    "casebayes.web.casework.supervision",
    "casebayes.web.casework.questionnaires",
    "casebayes.web.casework.briefs",
    "casebayes.web.casework.drafts",
    "casebayes.web.modelling.workshop",
    "casebayes.web.modelling.accuracy",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "casebayes.web.core.site.middleware.never_stored",
    "casebayes.web.core.site.resubmission.SendOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "casebayes.web.core.auditlog.refusals.LogRefusals",
    "casebayes.web.core.routing.DenyUndeclared",
    "casebayes.web.cases.middleware.CaseFailureMiddleware",
    "casebayes.web.casework.drafts.middleware.DraftMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "casebayes.web.core.site.templatetags.components",
                "casebayes.web.core.site.templatetags.figures",
            ],
        },
    }
]
FORM_RENDERER = "casebayes.web.core.site.forms.Renderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# Served straight from the package, which may be read-only: there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False
WHITENOISE_MAX_AGE = 3600

_MAIL = environment.mail()
EMAIL_HOST, EMAIL_PORT, DEFAULT_FROM_EMAIL = _MAIL.host, _MAIL.port, _MAIL.sender
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _MAIL.user, _MAIL.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _MAIL.security == "starttls", _MAIL.security == "tls"
EMAIL_TIMEOUT = 20

LANGUAGE_CODE = "en-gb"
TIME_ZONE = environment.time_zone()
USE_TZ = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
_VALIDATORS = "django.contrib.auth.password_validation."
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": _VALIDATORS + "MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": _VALIDATORS + "CommonPasswordValidator"},
    {"NAME": _VALIDATORS + "NumericPasswordValidator"},
    {
        "NAME": _VALIDATORS + "UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["username", "name"]},
    },
]
OTP_TOTP_ISSUER = f"casebayes ({PUBLIC_URL.hostname})" if PUBLIC_URL else "casebayes"
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = LOGIN_URL

if SIGN_ON:
    INSTALLED_APPS += [
        "casebayes.web.governance.signon",
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "casebayes.web.governance.signon.adapter.KnownAccountsOnly"
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [SIGN_ON], "SCOPE": ["openid"]}}
    # The content policy lets no form lead off the site, so signing on starts from a link.
    SOCIALACCOUNT_LOGIN_ON_GET = True
    ACCOUNT_USER_MODEL_EMAIL_FIELD = None

# One name at one address is locked for a while, so an office behind one router keeps working.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_USERNAME_CALLABLE = "casebayes.web.core.signin.sign_in.attempted_username"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next"]  # "next" can hold a search for a name.

SESSION_ENGINE = "casebayes.web.core.accounts.sessions"
SESSION_COOKIE_AGE = environment.idle_minutes() * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
SESSION_COOKIE_NAME = "casebayes_session"
CSRF_COOKIE_NAME = "casebayes_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "casebayes.web.core.site.views.form_expired"

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(str(PUBLIC_URL.hostname))
    CSRF_TRUSTED_ORIGINS = [f"https://{PUBLIC_URL.netloc}"]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"impersonal": {"()": "casebayes.web.core.logs.ImpersonalFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "impersonal"}},
    "loggers": {
        name: {"handlers": ["stderr"], "level": "ERROR", "propagate": False}
        for name in ("casebayes.web", "django", "axes", "waitress")
    },
}
