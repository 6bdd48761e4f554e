"""The catalogue as the published build saw it, and as it is today, for the screens that explain links.

Each is costly to load, so a process keeps the latest of each until the build or the catalogue moves. To cache what
is worked out from one, use `cached_with_view`: `lru_cache` would keep every build that it has seen in memory.
"""

import weakref
from collections.abc import Callable
from datetime import date
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, cast

import numpy as np
from django.db.models import Max
from django.utils import timezone

from directories.models import Change
from links.database.catalogue import take_snapshot
from links.graph.dictionary import Dictionary
from links.graph.snapshot import Snapshot
from links.models import Build, Pointer
from links.nightly.compatibility import snapshot_to_judge
from links.nightly.publishing import pointer_value
from links.nightly.sites import SiteState
from links.plan.network import Network

Function = TypeVar("Function", bound=Callable[..., Any])


class CatalogueView:
    """One snapshot, with its names and its network worked out when they are first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.caches: dict[object, Callable[..., Any]] = {}  # By function. See `cached_with_view`.

    @cached_property
    def dictionary(self) -> Dictionary:
        return Dictionary(self.snapshot)

    @cached_property
    def network(self) -> Network:
        return Network(self.snapshot)


class Published(CatalogueView):
    """The published build, and the catalogue as it saw it."""

    def __init__(self, build: Build, previous: int) -> None:
        super().__init__(snapshot_to_judge(build))
        self.number, self.previous = build.pk, previous  # `previous` is 0 when there is none to compare with.
        self.started_at, self.published_at = build.started_at, build.published_at
        self.pointer_value = pointer_value(build)  # What the page store's pointer holds while it serves this build.
        self._sites = SiteState.of(build)

    @cached_property
    def digest(self) -> str:
        """The snapshot's digest in today's format. The one that the build stored may be of an older format."""
        return self.snapshot.digest()

    def most_links(self, site: int) -> int:
        """Return an upper bound of a site's links, without reading the graph."""
        return int(self._sites.most_links_of(np.array([site]))[0])


def cached_with_view(maxsize: int) -> Callable[[Function], Function]:
    """Like `lru_cache`, for a function whose first argument is a `CatalogueView`. The results go when the view does."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def cached(view: CatalogueView, *arguments: Any) -> Any:
            if function not in view.caches:
                owner = weakref.ref(view)  # A strong reference would keep the view until the next full collection.
                view.caches[function] = lru_cache(maxsize)(lambda *rest: function(owner(), *rest))
            return view.caches[function](*arguments)

        return cast("Function", cached)

    return decorate


def published() -> Published | None:
    """Return the published build, or None before the first."""
    row = Pointer.objects.filter(published__isnull=False).values_list("published", "previous", "published__started_at")
    return _published(*row[0]) if row else None


@lru_cache(maxsize=1)
def _published(number: int, previous: int | None, started_at: object) -> Published:
    """Load a build once. `started_at` tells it from one of the same number in a restored database."""
    _today.cache_clear()  # It holds the build before.
    return Published(Build.objects.defer(None).defer("report", "packed_report").get(pk=number), previous or 0)


def today(built: Published | None) -> CatalogueView:
    """Return today's catalogue, which is `built` itself when nothing has changed since."""
    return _today(built, timezone.localdate(), last_change())


def last_change() -> object:
    """Return a value that moves with every write to the catalogue, to be part of a cache's key."""
    return Change.objects.aggregate(last=Max("at"))["last"]


@lru_cache(maxsize=1)
def _today(built: Published | None, day: date, changed: object) -> CatalogueView:
    """Take today's snapshot once.

    `day` and `changed` are here to empty the cache: opt-outs start and end with the day, and every write to the
    catalogue leaves a `Change`.
    """
    snapshot = take_snapshot()
    if built and built.digest == snapshot.digest():
        return built
    return CatalogueView(snapshot)
