"""Tells who made a request: a person, a search engine or neither. All of it is only what the request claims."""

import functools
import re
from typing import Any

from common.bots import MAX_AGENT_LENGTH, PURPOSE_HEADERS, is_bot, is_bot_agent

from .models import Kind

VIEW = Kind.VIEW.value  # Every page view compares with it, and a plain number is quicker than a member.

# The crawlers that fill search indexes. The same companies' advertising, preview and inspection tools are other bots.
_ENGINES = {
    Kind.GOOGLE: "googlebot",
    Kind.BING: "bingbot|msnbot",
    Kind.APPLE: "applebot",
    Kind.DUCKDUCKGO: "duckduckbot",
    Kind.YANDEX: "yandexbot|yandexmobilebot",
    Kind.BAIDU: "baiduspider",
    Kind.OTHER_ENGINE: "yahoo! slurp|seznambot|yeti/|petalbot|sogou web spider|mojeekbot|qwantbot|coccocbot",
}
_CRAWLER = re.compile("|".join(f"(?P<{kind.name}>{names})" for kind, names in _ENGINES.items()))
# Others name a crawler to be treated as it is, as in "FreshRSS/1.11 (Linux) like Googlebot".
_IMITATION = re.compile(r"like (?:google|bing)bot")


def kind_of_request(meta: dict[str, Any]) -> int | None:
    """Return what a GET of a page counts as: VIEW, a search engine, or None. `meta` is its `request.META`."""
    kind = _claimed_kind(meta.get("HTTP_USER_AGENT", "")[:MAX_AGENT_LENGTH])
    may_be_prefetch = kind == VIEW and not meta.keys().isdisjoint(PURPOSE_HEADERS)
    return None if may_be_prefetch and is_bot(meta) else kind


@functools.lru_cache(maxsize=8_192)
def _claimed_kind(agent: str) -> int | None:
    """Return the engine that a User-Agent names, or VIEW for a browser's. `check_sites` and `curl` are neither."""
    lower = agent.lower()
    if (crawler := _CRAWLER.search(lower)) and not _IMITATION.search(lower):
        return Kind[str(crawler.lastgroup)].value
    is_browser = lower.startswith(("mozilla/", "opera/")) and "headless" not in lower
    return VIEW if is_browser and not is_bot_agent(agent) else None
