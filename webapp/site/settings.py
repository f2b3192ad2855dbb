"""Django's settings. What an operator may change comes from `MAPMEND_*` variables."""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from webapp.site.folder import open_data_folder, secret_of
from webapp.site.parts import named, packages_of

DATA_FOLDER = open_data_folder()
PUBLIC_URL = os.environ.get("MAPMEND_URL", "").rstrip("/")
TILE_URL = os.environ.get("MAPMEND_TILE_URL", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
MAX_UPLOAD_BYTES = int(os.environ.get("MAPMEND_MAX_UPLOAD_MB", 4096)) * 2**20
PHOTOS_PER_HOUR = int(os.environ.get("MAPMEND_PHOTOS_PER_HOUR", 1000))
PHOTO_STORAGE_BYTES = int(os.environ.get("MAPMEND_PHOTO_STORAGE_MB", 5120)) * 2**20
REDIS_URL = os.environ.get("MAPMEND_REDIS_URL", "")
MILVUS_URL = os.environ.get("MAPMEND_MILVUS_URL") or str(DATA_FOLDER / "index.db")
MILVUS_TOKEN = os.environ.get("MAPMEND_MILVUS_TOKEN", "")
OVERPASS_URL = os.environ.get("MAPMEND_OVERPASS_URL", "")

# Each part may have a module `urls`. Its package may name, by dotted path, `KINDS` of finding,
# the `TASKS` of its jobs, the `IMPORTERS` of its uploads and the `CHORES` that run twice a minute.
PARTS = [
    f"webapp.{name}"
    for name in (
        *("review", "accounts", "mapdata", "jobs", "evidence", "photos", "learning"),
        *("kinds", "exports", "upstream", "routes", "projects", "pages"),
    )
]
PARTS += os.environ.get("MAPMEND_PLUGINS", "").replace(",", " ").split()
_packages = packages_of(PARTS)
KINDS = named(_packages, "KINDS")
JOB_TASKS = named(_packages, "TASKS")
IMPORTERS = named(_packages, "IMPORTERS")
CHORES = [path for part in _packages for path in getattr(part, "CHORES", [])]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "leaflet",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "webapp.site",
    *PARTS,
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.site.guards.content_policy",
]
ROOT_URLCONF = "webapp.site.urls"
TIME_ZONE = "UTC"
USE_I18N = False

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "mapmend.sqlite3",
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-65536",
        },
    }
}
if _database_url := os.environ.get("MAPMEND_DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(_database_url, conn_health_checks=True)
DATABASES["default"]["CONN_MAX_AGE"] = None

MEDIA_ROOT = DATA_FOLDER / "uploads"
EXPORT_ROOT = DATA_FOLDER / "exports"
FILE_UPLOAD_TEMP_DIR = DATA_FOLDER / "scratch"

# The wheel holds the templates and static files inside the package; a checkout, beside it.
_package = Path(__file__).parents[1]
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

SECRET_KEY = secret_of(DATA_FOLDER)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    # Whether every other host of the domain must speak HTTPS is for the domain's owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Installations may share Redis and Milvus. On one machine they share cookies, which ignore ports.
INSTALLATION = hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"mapmend-session-{INSTALLATION}"
CSRF_COOKIE_NAME = f"mapmend-csrf-{INSTALLATION}"
# OpenStreetMap's tile servers refuse requests without a Referer.
SECURE_REFERRER_POLICY = "strict-origin-when-cross-origin"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "webapp.accounts.tokens.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["webapp.fields.JSONParser", "rest_framework.parsers.FormParser"],
    "DEFAULT_RENDERER_CLASSES": ["webapp.fields.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webapp.errors.error_response",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "mapmend",
    "DESCRIPTION": "Import a map, find its faults, review the mends and export them.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": r"/api(/projects/\{project_id\}(?=/))?",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "webapp.site.logs.Formatter",
            "format": "%(asctime)s %(levelname)s %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # the page says what to set
    },
}
