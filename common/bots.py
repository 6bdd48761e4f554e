"""Tells people's visits apart from link previews, crawlers and probes."""

import functools
import importlib.metadata
import json
import re
from pathlib import Path
from typing import Any

MAX_AGENT_LENGTH = 500
PURPOSE_HEADERS = ("HTTP_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE")  # Where a browser says that it is prefetching.

_SELF_DESCRIBED = re.compile(r"(?<!cu)bot\b|crawl|spider|preview", re.IGNORECASE)  # Cubot makes phones.
# The list of bots has entries that fit people too: one build of Android, and apps whose own browser adds the name that
# their link preview goes by. Such parts of a browser's name are not looked up, and a web view is not looked up at all.
_DEVICE_OR_APP = re.compile(r"Build/[^;)]*|\b(?:MetaIAB Facebook|Viber|WhatsApp|Tumblr)\b")
_ANDROID_WEB_VIEW = "; wv)"


def is_bot(meta: dict[str, Any]) -> bool:
    """Say whether a request is a HEAD, a prefetch, a link preview or a crawler's. `meta` is its `request.META`."""
    if meta["REQUEST_METHOD"] == "HEAD":
        return True
    purpose = next(filter(None, map(meta.get, PURPOSE_HEADERS)), "")
    if "prefetch" in purpose or "preview" in purpose:
        return True
    return is_bot_agent(meta.get("HTTP_USER_AGENT", "")[:MAX_AGENT_LENGTH])


@functools.lru_cache(maxsize=8_192)
def is_bot_agent(agent: str) -> bool:
    """Say whether a User-Agent, cut to MAX_AGENT_LENGTH, is a link preview's or a crawler's."""
    if _SELF_DESCRIBED.search(agent):
        return True
    if _ANDROID_WEB_VIEW in agent:
        return False
    if agent.startswith("Mozilla/"):
        agent = _DEVICE_OR_APP.sub("", agent)
    return bool(load_known_bots().search(agent))


@functools.cache
def load_known_bots() -> re.Pattern[str]:
    """Return one pattern that matches the bots in the crawler-user-agents list."""
    # The package itself is not imported: it reads this file in the locale's encoding, and fails in ASCII.
    package = importlib.metadata.distribution("crawler-user-agents")
    listed = json.loads(Path(str(package.locate_file("crawleruseragents/crawler-user-agents.json"))).read_bytes())
    # Whoever opens a link with curl or a scripted browser is using it, and must use up its visits.
    tools = {"http-library", "browser-automation"}
    bots = [bot for bot in listed if tools.isdisjoint(bot.get("tags", ()))]
    return re.compile("|".join(bot["pattern"] for bot in bots))
