"""Hosts, templates and static files."""

import re
from importlib.util import find_spec
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from .environment import BASE_DIR, env


def bare_host(name: str, example: str) -> str:
    """Read a variable that is empty or a host's name, forgiving a pasted `https://` or final slash."""
    text = env.str(name, "").strip()
    host = text.lower().removeprefix("https://").rstrip("/.")
    if not re.fullmatch(r"[a-z0-9.-]*", host):
        raise ImproperlyConfigured(
            f"{name} is {text!r}; use a bare host name such as {example}, in Punycode if need be."
        )
    return host


# Requests are routed by name alone, so a port or a pasted scheme would make an entry match nothing.
ADMIN_HOSTS = [
    re.sub(r"^https?://|\.?(:\d+)?/?$", "", host.strip().lower())
    for host in env.list("ADMIN_HOSTS", default=[])
    if host.strip()
] or ["localhost", "127.0.0.1"]
ALLOWED_HOSTS = ["*"]  # `config.hosts` does this job: a host that is no site's and no admin's gets 404.

ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
STATIC_URL = "/static/"
# Swagger UI's files. As an installed app, django-ninja would make every command import it and pydantic.
STATICFILES_DIRS = [Path(str(spec.origin)).with_name("static")] if (spec := find_spec("ninja")) else []
WHITENOISE_USE_FINDERS = True  # Straight from the apps' folders, with no collectstatic step.
WHITENOISE_MAX_AGE = 3600

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "config.demo_notice.notice",
            ]
        },
    }
]
