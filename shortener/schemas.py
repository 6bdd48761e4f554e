"""What the JSON API takes and gives.

Clients are generated from openapi.json, so a schema's name there must not change. Where another class of the
project has that name, the schema sets it through `__qualname__` and `title`, which is where pydantic reads it.
"""

from datetime import date, datetime
from typing import Any

from django.urls import reverse
from ninja import Field, Schema
from pydantic import ConfigDict, StrictBool, StrictInt

from .addresses import short_url
from .models import ShortLink
from .writes import MAX_BATCH, Draft


class StrictSchema(Schema):
    # Unknown fields are refused: a misspelt "max_visits" must not make a link without a limit.
    model_config = ConfigDict(extra="forbid")


class NewLink(StrictSchema):
    url: str
    alias: str | None = None
    title: str | None = None
    expires_at: datetime | None = None
    max_visits: StrictInt | None = None

    def draft(self) -> Draft:
        return Draft(self.url, self.alias or "", self.title or "", self.expires_at, self.max_visits)


class NewLinks(StrictSchema):
    links: list[NewLink] = Field(..., min_length=1, max_length=MAX_BATCH)


class LinkEdit(StrictSchema):
    """Only the fields that are sent change. Null removes an expiry or a visit limit."""

    __qualname__ = "Changes"
    model_config = ConfigDict(title="Changes")

    url: str = ""
    title: str = ""
    expires_at: datetime | None = None
    max_visits: StrictInt | None = None
    disabled: StrictBool = False


class StoredLink(Schema):
    __qualname__ = "Link"
    model_config = ConfigDict(title="Link")

    code: str
    short_url: str
    qr_svg: str
    qr_png: str
    url: str
    title: str
    state: ShortLink.State
    created_at: datetime
    expires_at: datetime | None
    max_visits: int | None
    disabled: bool
    visits: int
    bot_visits: int

    @staticmethod
    def resolve_short_url(link: ShortLink, context: dict[str, Any]) -> str:
        return short_url(context["request"], link.code)

    @staticmethod
    def resolve_qr_svg(link: ShortLink, context: dict[str, Any]) -> str:
        return context["request"].build_absolute_uri(reverse("shortener:qr", args=[link.code, "svg"]))

    @staticmethod
    def resolve_qr_png(link: ShortLink, context: dict[str, Any]) -> str:
        return context["request"].build_absolute_uri(reverse("shortener:qr", args=[link.code, "png"]))


class StoredLinks(Schema):
    __qualname__ = "Links"
    model_config = ConfigDict(title="Links")

    links: list[StoredLink]


class LinksPage(Schema):
    links: list[StoredLink]
    next: int | None = Field(None, description="Pass as `before` for the next page; null on the last.")


class Day(Schema):
    day: date
    visits: int
    bot_visits: int


class Referrer(Schema):
    host: str
    visits: int
    bot_visits: int


class Stats(Schema):
    visits: int = Field(..., description="Since the link was made, whatever `days` is.")
    bot_visits: int
    days: list[Day]
    referrers: list[Referrer]
