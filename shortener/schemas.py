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
    customer: str | None = Field(None, description="A customer's id or domain.")
    tags: list[str] | None = None
    forward_query: StrictBool | None = None

    def draft(self) -> Draft:
        return Draft(**self.model_dump(exclude_none=True))


class NewLinks(StrictSchema):
    links: list[NewLink] = Field(..., min_length=1, max_length=MAX_BATCH)


class LinkEdit(StrictSchema):
    """Only the fields that are sent change. Null removes an expiry, a visit limit or a customer."""

    __qualname__ = "Changes"
    model_config = ConfigDict(title="Changes")

    url: str = ""
    title: str = ""
    expires_at: datetime | None = None
    max_visits: StrictInt | None = None
    disabled: StrictBool = False
    customer: str | None = None
    tags: list[str] = []
    forward_query: StrictBool = False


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
    customer: str | None = Field(None, description="The customer's id. Null too if you may not view customers.")
    tags: list[str]
    forward_query: bool

    @staticmethod
    def resolve_customer(link: ShortLink) -> str | None:
        return link.customer.key if link.customer else None

    @staticmethod
    def resolve_tags(link: ShortLink) -> list[str]:
        return link.tag_list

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
