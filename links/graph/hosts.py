"""Which site each host belongs to, and the folders in which its pages are or were. `links.graph.resolver` reads it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from links.graph.urls import host_and_folder

if TYPE_CHECKING:
    from links.graph.snapshot import Snapshot


class HostUse(NamedTuple):
    """What one host is used for. A host counts as the same with and without `www.`."""

    site: int
    folders: list[str]  # Such as `/areas/`, without percent-escapes. The longest comes first.


def uses_by_host(homes: Iterable[tuple[str, int]]) -> dict[str, HostUse]:
    """Group the URLs of homes, each with its site's id, by host. The first site to name a host has it."""
    uses: dict[str, HostUse] = {}
    for url, site in homes:
        host, folder = host_and_folder(url)
        use = uses.setdefault(host.removeprefix("www."), HostUse(site, []))
        if use.site == site and folder not in use.folders:
            use.folders.append(folder)
            use.folders.sort(key=len, reverse=True)
    return uses


def former_homes(snapshot: "Snapshot") -> list[tuple[str, int]]:
    """Return the URL of every home that a site has left, with the site's id. A former domain stands for its root."""
    urls, domains = snapshot.former_pages_urls, snapshot.former_domains
    left = [*urls.url, *(f"https://{domain}/" for domain in domains.domain)]
    return list(zip(left, [*urls.site.tolist(), *domains.site.tolist()], strict=True))


def real_websites(snapshot: "Snapshot") -> list[str]:
    """Return the home of each site's own website, in the sites' order. It is empty where our pages are the website.

    Beside a subfolder, it is the root of the same host. Beside a subdomain it is the domain, with `www.` if a
    branch's web page is spelt so.
    """
    sites, branches = snapshot.sites, snapshot.branches
    with_www = {
        (customer, host_and_folder(web_page)[0])
        for customer, web_page in zip(branches.customer.tolist(), branches.web_page, strict=True)
        if "//www." in web_page
    }

    def website(site: int, domain: str, pages_url: str) -> str:
        host, folder = host_and_folder(pages_url)
        if host.removeprefix("www.") == domain:
            return "" if folder == "/" else f"https://{host}/"
        return f"https://www.{domain}/" if (site, f"www.{domain}") in with_www else f"https://{domain}/"

    rows = zip(sites.id.tolist(), sites.domain, sites.pages_url, sites.has_pages.tolist(), strict=True)
    return [website(site, domain, url) if url and has_pages else "" for site, domain, url, has_pages in rows]
