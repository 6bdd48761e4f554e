"""The filters beside the admin's list of links."""

from collections import Counter
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Count, F, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from . import customers, tags
from .errors import FieldRefused
from .models import ShortLink

SHOWN_TAGS = 20


class StateFilter(admin.SimpleListFilter):
    """Filters the list of links by state. It says in SQL what `ShortLink.state` says in Python."""

    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(ShortLink.State.choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        disabled, expired = Q(disabled=True), Q(expires_at__lte=timezone.now())
        used_up = Q(max_visits__isnull=False, visits__gte=F("max_visits"))
        states = {
            "active": ~disabled & ~expired & ~used_up,
            "disabled": disabled,
            "expired": ~disabled & expired,
            "used_up": ~disabled & ~expired & used_up,
        }
        return queryset.filter(states.get(self.value() or "", Q()))


class TagFilter(admin.SimpleListFilter):
    """Offers the commonest tags of the links within reach. The search finds any other."""

    title = parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        lines = model_admin.get_queryset(request).filter(tags__gt="").values_list("tags").annotate(links=Count("*"))
        uses: Counter[str] = Counter()
        for line, links in lines.order_by("-links", "tags")[:1_000]:
            uses.update(dict.fromkeys(tags.split(line), links))
        shown = {tag for tag, _ in uses.most_common(SHOWN_TAGS)} | {self.value() or ""}
        return [(tag, tag) for tag in sorted(shown) if tag]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        try:
            wanted = tags.split(tags.clean_tags(self.value() or ""))
        except FieldRefused as refusal:
            raise IncorrectLookupParameters(refusal) from None
        return queryset.filter(*map(tags.has_tag, wanted))


class CustomerFilter(admin.SimpleListFilter):
    """Filters by whether a link has a customer, or by one customer's row id, as that customer's screen asks."""

    title = parameter_name = "customer"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        chosen = customers.lookup.with_ids([row_id]) if (row_id := self._row_id()) else []
        return [("any", "Any customer"), ("none", "No customer"), *((str(one.id), one.name) for one in chosen)]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() in ("any", "none"):
            return queryset.filter(customer_id__isnull=self.value() == "none")
        if self.value() and not self._row_id():
            raise IncorrectLookupParameters(self.value())
        return queryset.filter(customer_id=self._row_id()) if self.value() else queryset

    def _row_id(self) -> int:
        text = self.value() or ""
        return int(text) if text.isdecimal() and len(text) < 10 else 0
