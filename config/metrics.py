"""`/metrics`, for Prometheus. Every figure is read when asked for, so any server process gives the same."""

from collections.abc import Iterator
from contextlib import suppress

from django.db import Error as DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from enquiries.models import count_troubles
from links.errors import StoreUnavailable
from links.models import Build, Pointer
from links.nightly.publishing import store_is_current
from results import counts as page_counts
from shortener import counts as visit_counts
from shortener import pool


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"linkloom_{name}", meaning, value)


def _store_serves(pointer: Pointer) -> bool:
    """Tell whether the page store is up and holds the published build."""
    try:
        return bool(pointer.published) and store_is_current(pointer)
    except StoreUnavailable:
        return False


def _figures() -> Iterator[Metric]:
    """Yield every metric that needs the database."""
    now, pointer = timezone.now(), Pointer.load()
    yield _gauge("store_up", "1 when the page store serves the published build.", _store_serves(pointer))
    yield _gauge("short_code_pool", "Short codes ready to be claimed.", pool.level())

    undelivered = GaugeMetricFamily("linkloom_enquiries_undelivered", "Enquiries that need staff.", labels=["reason"])
    for reason, count in count_troubles().items():
        undelivered.add_metric([reason], count)
    yield undelivered

    dropped = CounterMetricFamily("linkloom_counts_dropped", "Counts that met a full buffer.", labels=["counter"])
    for counter in (page_counts.COUNTER, visit_counts.COUNTER):
        with suppress(DatabaseError):  # On SQLite the results' file can fail alone.
            dropped.add_metric([counter.name], counter.dropped())
    yield dropped

    runs = CounterMetricFamily("linkloom_builds", "Runs of build_links, by how they ended.", labels=["outcome"])
    counted = dict(Build.objects.values_list("status").annotate(Count("pk")))
    # A rolled-back build was published first, and a counter must not fall.
    counted[Build.Status.PUBLISHED] = counted.get(Build.Status.PUBLISHED, 0) + counted.get(Build.Status.ROLLED_BACK, 0)
    for status in (Build.Status.PUBLISHED, Build.Status.UNCHANGED, Build.Status.REFUSED, Build.Status.FAILED):
        runs.add_metric([status.value], counted.get(status, 0))
    yield runs

    if (build := pointer.published) and build.published_at:
        yield _gauge("published_age_seconds", "Since the graph was built.", (now - build.published_at).total_seconds())
        yield _gauge("pages", "Published pages.", build.pages)
        yield _gauge("links", "Published links, spares included.", build.links)

    succeeded = Build.objects.filter(status__in=[Build.Status.PUBLISHED, Build.Status.UNCHANGED])
    if (last := succeeded.exclude(finished_at=None).order_by("pk").last()) and last.finished_at:
        age = (now - last.finished_at).total_seconds()
        yield _gauge("build_age_seconds", "Since the last successful run, one that changed nothing included.", age)
        yield _gauge("build_duration_seconds", "How long that run took.", last.seconds)
        yield _gauge("build_peak_memory_bytes", "Its peak memory.", last.peak_memory)
        yield _gauge("build_links_added", "The links it added.", last.links_added)
        yield _gauge("build_links_removed", "The links it removed.", last.links_removed)


class _Figures(Collector):
    """Hands the figures to Prometheus's client. With the database down, it reports only that."""

    def collect(self) -> list[Metric]:
        try:
            figures = list(_figures())
        except DatabaseError:
            figures = []
        return [_gauge("database_up", "1 when the database answers.", bool(figures)), *figures]


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(_Figures()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
