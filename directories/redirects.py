"""Remembers the domains, homes and slugs that rows have left, so that their old URLs redirect."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from . import bulk
from .domains import is_released
from .models import FormerDomain, FormerPagesUrl, FormerSlug, Site
from .pages_urls import default_home, domains_over, host_held
from .slugs import Slugged


class Move(NamedTuple):
    """A row's change from one domain or slug to another."""

    row_id: int
    old: str
    new: str


def move_domains(moves: Sequence[Move], newly_held: Iterable[str] = ()) -> None:
    """Make the domains that sites have left redirect to them.

    A domain stops redirecting once any site holds it, through a move or as a new site's (`newly_held`).
    """
    held = {*newly_held, *(move.new for move in moves)}
    left = [move for move in moves if move.old and move.old not in held and not is_released(move.old)]
    bulk.delete(FormerDomain.objects.all(), "domain", held | {move.old for move in left})
    bulk.insert(FormerDomain, [{"site_id": move.row_id, "domain": move.old} for move in left])


def move_homes(old_values: Mapping[int, bulk.Values]) -> None:
    """Make the pages redirect from where they were. Call it once the sites are written, and after `move_domains`.

    `old_values` has what each changed site had in the columns that changed, by row id, and nothing for a new site.
    An address stops redirecting once its site returns to it, or another site holds its host.
    """
    if not old_values:
        return
    sites = Site.objects.values("id", "domain", "pages_url", "hosting")
    taken: dict[str, int] = {}  # The hosts that the changed sites have now.
    present, left = set(), set()
    for site in bulk.among(sites, "id", bulk.unless_many(old_values)):
        if site["id"] in old_values:
            taken[site["domain"]] = taken[host_held(site["pages_url"])] = site["id"]
            old = site | old_values[site["id"]]
            present.add(_home(site))
            # Between two default addresses, the former domain says it all.
            if (old["pages_url"] or site["pages_url"]) and old["hosting"] == Site.Hosting.PAGES:
                left.add((_home(old), site["id"]))
    holders = dict(taken)
    for site in bulk.among(sites, "domain", {domain for url, _ in left for domain in domains_over(host_held(url))}):
        holders[site["domain"]] = holders[host_held(site["pages_url"])] = site["id"]

    def redirects(url: str, site_id: int) -> bool:
        return url not in present and holders.get(host_held(url), site_id) == site_id

    hosts = bulk.unless_many(taken.keys() | {host_held(url) for url, _ in left})
    former_urls = bulk.among(FormerPagesUrl.objects.values_list("id", "url", "site"), "host", hosts)
    stored = {(url, site_id): pk for pk, url, site_id in former_urls}
    bulk.delete(FormerPagesUrl.objects.all(), "pk", [pk for former, pk in stored.items() if not redirects(*former)])
    new = [former for former in sorted(left - stored.keys()) if redirects(*former)]
    rows = [{"url": url, "host": host_held(url), "site_id": site_id} for url, site_id in new]
    bulk.insert(FormerPagesUrl, [row for row in rows if not is_released(row["host"])])
    former_domains = bulk.among(FormerDomain.objects.values_list("domain", "site"), "domain", hosts)
    lost = [domain for domain, site_id in former_domains if holders.get(domain, site_id) != site_id]
    bulk.delete(FormerDomain.objects.all(), "domain", lost)


def _home(site: bulk.Values) -> str:
    return site["pages_url"] or default_home(site["domain"])


def move_slugs(model: Slugged, moves: Sequence[Move]) -> None:
    """Make the slugs that rows have left redirect to them. A slug that its row takes back stops redirecting."""
    owner_column = f"{model._meta.model_name}_id"
    of_this_kind = FormerSlug.objects.filter(**{f"{owner_column}__isnull": False})
    bulk.delete(of_this_kind, "slug", [move.new for move in moves])
    bulk.insert(FormerSlug, [{owner_column: move.row_id, "slug": move.old} for move in moves])
