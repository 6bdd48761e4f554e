"""The URL shortener's settings."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.utils.encoding import iri_to_uri

from .environment import env, flag, whole_number
from .storage import DATABASES, database_from
from .web import ADMIN_HOSTS, bare_host


def _short_domain_redirect(short_domain: str) -> str:
    """Read SHORT_DOMAIN_REDIRECT as an address that fits in a Location header."""
    text = env.str("SHORT_DOMAIN_REDIRECT", "").strip()
    if not text:
        return ""
    if not re.fullmatch(r"(?i)https?://[a-z0-9.-]+(:\d+)?([/?#]\S*)?", text):
        raise ImproperlyConfigured(
            f"SHORT_DOMAIN_REDIRECT is {text!r}; use a whole address such as https://www.example.com/."
        )
    if urlsplit(text).hostname == short_domain and not urlsplit(text).path.strip("/"):
        raise ImproperlyConfigured("SHORT_DOMAIN_REDIRECT is the short domain itself, so it would redirect for ever.")
    return iri_to_uri(text)


SHORT_DOMAIN = bare_host("SHORT_DOMAIN", example="go.example.com")
if SHORT_DOMAIN in ADMIN_HOSTS:
    raise ImproperlyConfigured(
        f"SHORT_DOMAIN ({SHORT_DOMAIN}) serves only short links, so it cannot be one of ADMIN_HOSTS."
    )
SHORT_DOMAIN_REDIRECT = _short_domain_redirect(SHORT_DOMAIN)
SHORTENER_PUBLIC = flag("SHORTENER_PUBLIC")
SHORTENER_RATE = whole_number("SHORTENER_RATE", 10_000, lowest=1, highest=1_000_000_000)
SHORTENER_PUBLIC_RATE = whole_number("SHORTENER_PUBLIC_RATE", 30, lowest=1, highest=1_000_000_000)
TRUSTED_PROXIES = whole_number("TRUSTED_PROXIES", 0, lowest=0, highest=10)

# REPLICA_DATABASE is the alias on which refills look for codes that are in use.
REPLICA_DATABASE = "default"
if env.str("REPLICA_DATABASE_URL", "").strip():
    REPLICA_DATABASE = "replica"
    DATABASES["replica"] = {**database_from("REPLICA_DATABASE_URL"), "TEST": {"MIRROR": "default"}}
