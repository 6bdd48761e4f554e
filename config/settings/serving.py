"""What the sites tell search engines, and what stands in front of the server."""

import re

from django.core.exceptions import ImproperlyConfigured

from .build import LINKS_PER_PAGE
from .environment import env, flag, whole_number
from .shortener import SHORT_DOMAIN, TRUSTED_PROXIES
from .web import ADMIN_HOSTS, bare_host


def _matching(name: str, default: str, pattern: str, advice: str) -> str:
    """Read an environment variable that must be empty or match a pattern."""
    text = env.str(name, "").strip() or default
    if text and not re.fullmatch(pattern, text):
        raise ImproperlyConfigured(f"{name} is {text!r}; use {advice}.")
    return text


LINK_REL = _matching("LINK_REL", "", r"(sponsored|nofollow)( (sponsored|nofollow))?", "sponsored, nofollow or both")
# Two of a directory page's slots go to other directory pages, so it never holds more businesses than this.
NOINDEX_BELOW_BUSINESSES = whole_number("NOINDEX_BELOW_BUSINESSES", 1, lowest=1, highest=LINKS_PER_PAGE - 2)
NOINDEX_WITHOUT_TEXT = flag("NOINDEX_WITHOUT_TEXT")

INDEXNOW_KEY = _matching("INDEXNOW_KEY", "", r"[A-Za-z0-9-]{8,128}", "8 to 128 letters, digits and dashes")
INDEXNOW_URL = _matching("INDEXNOW_URL", "https://api.indexnow.org/indexnow", r"https?://\S+", "an http or https URL")

SEARCH_CONSOLE_CREDENTIALS = env.str("SEARCH_CONSOLE_CREDENTIALS", "").strip()
SEARCH_CONSOLE_URL = _matching(
    "SEARCH_CONSOLE_URL", "https://searchconsole.googleapis.com", r"https?://\S+", "an http or https URL"
)

ORIGIN_HOST = bare_host("ORIGIN_HOST", example="origin.example.com")
if ORIGIN_HOST and ORIGIN_HOST in (*ADMIN_HOSTS, SHORT_DOMAIN):
    raise ImproperlyConfigured(
        f"ORIGIN_HOST ({ORIGIN_HOST}) serves only customers' proxies, so it cannot be SHORT_DOMAIN or in ADMIN_HOSTS."
    )

CHECK_PRIVATE_ADDRESSES = flag("CHECK_PRIVATE_ADDRESSES")

# With no proxy to overwrite it, the header is whatever the client says.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if TRUSTED_PROXIES else None
