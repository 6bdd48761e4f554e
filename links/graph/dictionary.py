"""A snapshot's sites, keywords and localities, which turn page ids into URLs and anchor text without a database."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import compress
from typing import Any, Literal, TypeVar

from markupsafe import Markup

from common.domains import display_domain
from common.hours import HoursRow, SpecialDay, Week
from links.arrays import Columns
from links.graph import ids, urls
from links.graph.branches import BranchIndex
from links.graph.content import ContentReader, Fetch, nowhere
from links.graph.full_lists import FullLists
from links.graph.hosts import former_homes, real_websites, uses_by_host
from links.graph.page_texts import PublishedTexts
from links.graph.profiles import NO_PROFILE, Extra, ImageSize, Profile, ProfileRecords, ProfileRow
from links.graph.snapshot import Sites, Snapshot

# What a customer takes from the branch that is shown for it.
ADDRESS_FIELDS = ("address", "city", "state", "zip", "country", "latitude", "longitude")

Coordinate = float | Literal[""]  # Blank where there is none to show, so that a template prints nothing.


def _with_state(town: str, state: str) -> str:
    """Write "Austin, TX", or just the one of the two that is known."""
    return f"{town}, {state}" if town and state else town or state


@dataclass(frozen=True, slots=True, eq=False)
class PublishedBranch:
    """A branch as visitors may see it. Templates get it as `site.branch` and in `branches`.

    It has no key, which may spell out a hidden street. So may a web page, which is therefore hidden with the address.
    """

    name: str  # Its own, or else its customer's.
    address: str
    city: str
    state: str
    zip: str
    country: str
    latitude: Coordinate
    longitude: Coordinate
    phone: str  # As people in its country write it.
    phone_url: str
    hours: tuple[HoursRow, ...]
    special_hours: tuple[HoursRow, ...]  # The next few dates that have hours of their own.
    address_lines: tuple[str, ...]  # The street, the town with its postal code, and any country but the US.
    directions_url: str  # Empty without a street.
    web_page: str  # Empty if it is one of the network's own pages.
    open_now: Markup  # The element that site.js fills in.
    week: Week | None  # What `hours` and `special_hours` were written from.
    special_days: tuple[SpecialDay, ...]

    @property
    def town(self) -> str:
        return _with_state(self.city, self.state)


# Compared by identity, which makes a site a cheap cache key.
@dataclass(frozen=True, slots=True, eq=False)
class PublishedSite:
    """A customer or a directory as one build saw it. Templates get it as `site`.

    A customer in `Dictionary.sites` has no address. `links.graph.open_branches` gives a copy at the branch to show.
    """

    id: int
    key: str
    is_directory: bool
    is_national: bool
    active: bool
    name: str
    domain: str
    pages_url: str  # Empty where its pages are at the root of its domain. `links.graph.urls` writes their addresses.
    pages_host: str  # With `www.` if `pages_url` has it.
    pages_folder: str  # `/` or such as `/areas/`, without percent-escapes.
    website: str  # The home of its own website, or empty if these pages are that website.
    address: str
    city: str
    state: str
    zip: str
    country: str
    latitude: Coordinate
    longitude: Coordinate
    rel: str
    noindex: bool
    noindex_without_text: bool
    has_pages: bool  # False for a listing, whose `domain` may be empty.
    seed: int  # A hash of the key, by which wording and colour vary.
    former_domains: tuple[str, ...]  # Those that redirect to it, in alphabetical order.
    branch: PublishedBranch | None  # The one whose address this is.
    profile_row: ProfileRow
    profile_records: ProfileRecords

    @property
    def profile(self) -> Profile:
        return Profile(self, self.id, self.profile_row, self.profile_records)

    @property
    def brand(self) -> str:
        return self.profile_row.brand

    @property
    def business_type(self) -> str:
        return self.profile_row.business_type

    @property
    def booking_url(self) -> str:
        return self.profile_row.booking_url

    @property
    def extra(self) -> Extra:
        """Its `x_…` cells, which may take a read of the page store."""
        return self.profile_records.extra(self.profile_row.extra)

    @property
    def home_href(self) -> str:
        """What the site's own pages link to for its home. The names of its style sheet and icon follow it."""
        return urls.page_href(self)

    @property
    def display_domain(self) -> str:
        return display_domain(self.domain)

    @property
    def town(self) -> str:
        return _with_state(self.city, self.state)

    @property
    def initial(self) -> str:
        """The letter or digit on the site's badge and icon."""
        return next(filter(str.isalnum, self.name.removeprefix("The ")), "•").upper()

    @property
    def hue(self) -> int:
        """The site's colour, in degrees on the colour wheel."""
        return self.seed % 360


@dataclass(frozen=True, slots=True)
class PublishedKeyword:
    """A keyword as one build saw it. Templates get it as `keyword`."""

    id: int
    phrase: str
    slug: str
    category: str
    is_national: bool
    seed: int
    title: str  # The phrase, with a capital.


@dataclass(frozen=True, slots=True)
class PublishedLocality:
    """A locality as one build saw it. Templates get it as `locality`."""

    id: int
    name: str
    state: str
    slug: str
    latitude: float
    longitude: float
    seed: int
    label: str  # "Austin, TX", or "Berlin" where there is no state.


# The page that a link leads to. It always has a keyword, since no link leads to a home.
Target = tuple[PublishedSite, PublishedKeyword, PublishedLocality | None]


# It is given a target's site, keyword and locality. An f-string takes half the time of `str.format`.
_Wording = Callable[[PublishedSite, PublishedKeyword, Any], str]


@dataclass(frozen=True, slots=True)
class _Wordings:
    """The forms of anchor text for one kind of link: for a target that has a locality, and for one that has none."""

    local: list[_Wording]
    national: list[_Wording]


# Changing these, or their order, changes published pages.
_INSIDE = _Wordings(
    local=[
        lambda site, keyword, place: f"{keyword.title} in {place.name}",
        lambda site, keyword, place: f"{place.name} {keyword.phrase}",
        lambda site, keyword, place: f"{keyword.title} in {place.label}",
        lambda site, keyword, place: f"{keyword.title}, {place.name} area",
    ],
    national=[lambda site, keyword, place: keyword.title],
)
_TO_CUSTOMER = _Wordings(
    local=[
        lambda site, keyword, place: site.name,
        lambda site, keyword, place: f"{site.name} in {place.name}",
        lambda site, keyword, place: f"{site.name}: {keyword.phrase}",
        lambda site, keyword, place: f"{site.name}, serving {place.name}",
        lambda site, keyword, place: f"{keyword.title} from {site.name}",
    ],
    national=[
        lambda site, keyword, place: site.name,
        lambda site, keyword, place: f"{site.name}: {keyword.phrase}",
        lambda site, keyword, place: f"{keyword.title} from {site.name}",
    ],
)
_TO_DIRECTORY = _Wordings(
    local=[
        lambda site, keyword, place: f"{site.name}: {keyword.phrase}",
        lambda site, keyword, place: f"{keyword.title} in {place.name} on {site.name}",
        lambda site, keyword, place: f"More in {place.name} on {site.name}",
        lambda site, keyword, place: f"{place.name} listings on {site.name}",
    ],
    national=[
        lambda site, keyword, place: f"{site.name}: {keyword.phrase}",
        lambda site, keyword, place: f"{keyword.title} on {site.name}",
    ],
)
_SCRAMBLE = 2654435761  # Knuth's multiplicative hash: close seeds give unrelated middle bits.

Row = TypeVar("Row", PublishedSite, PublishedKeyword, PublishedLocality)


def with_capital(text: str) -> str:
    """Start a text with a capital, unless its first word has capitals of its own, as “iPhone” has."""
    first_word = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first_word.islower() else text


def seed_of(key: str) -> int:
    """Return the `seed` of the row that has this key."""
    return zlib.crc32(key.encode())


def _rows_by_id(row_type: type[Row], table: Columns, **derived: list[Any]) -> dict[int, Row]:
    """Turn a snapshot's table into objects. Each field comes from the column, or `derived` list, of its name."""
    columns = {name: column.tolist() for name, column in table.columns().items()} | derived
    # From the operator's key, so that wording does not depend on row ids (L10).
    columns["seed"] = list(map(seed_of, columns["key"]))
    in_field_order = [columns[field.name] for field in fields(row_type)]
    return {row.id: row for row in map(row_type, *in_field_order)}


def _places_of_directories(sites: Sites) -> dict[str, list[Any]]:
    """Return the sites' address columns with the customers' left blank, so that none can show a withdrawn address."""
    is_directory = sites.is_directory.tolist()
    columns: dict[str, list[Any]] = {"branch": [None] * len(sites)}
    for name in ADDRESS_FIELDS:
        values = getattr(sites, name).tolist()
        columns[name] = [value if keep else "" for value, keep in zip(values, is_directory, strict=True)]
    return columns


def _profile_rows(snapshot: Snapshot) -> list[ProfileRow]:
    """Return a profile for every site, in the sites' order."""
    table = snapshot.profiles
    sizes = map(ImageSize, table.logo, table.logo_width.tolist(), table.logo_height.tolist())
    logos = [size if size.file else None for size in sizes]
    short = table.brand, table.business_type, table.booking_url, table.takes_enquiries.tolist()
    rows = map(ProfileRow, *short, logos, table.about_record, table.photos_record, table.extra_record)
    by_site = dict(zip(table.site.tolist(), rows, strict=True))
    return [by_site.get(site, NO_PROFILE) for site in snapshot.sites.id.tolist()]


class Dictionary:
    """The names behind page ids, as of one snapshot. `links.graph.resolver` goes the other way, from a URL to an id."""

    def __init__(self, snapshot: Snapshot, fetch: Fetch = nowhere) -> None:
        """`fetch` gets the content records that the snapshot names. Only what renders pages needs to give it."""
        self.snapshot, self.content = snapshot, ContentReader(fetch)
        titles = [with_capital(phrase) for phrase in snapshot.keywords.phrase]
        labels = list(map(_with_state, snapshot.localities.name, snapshot.localities.state))
        domains = snapshot.former_domains
        self._site_id_by_former_domain = dict(zip(domains.domain.tolist(), domains.site.tolist(), strict=True))
        left_by_site: dict[int, tuple[str, ...]] = {}
        for domain, site_id in sorted(self._site_id_by_former_domain.items()):
            left_by_site[site_id] = (*left_by_site.get(site_id, ()), domain)
        former_domains = [left_by_site.get(site_id, ()) for site_id in snapshot.sites.id.tolist()]
        present_domains = dict(zip(snapshot.sites.domain.tolist(), snapshot.sites.id.tolist(), strict=True))
        present_domains.pop("", None)
        sites = snapshot.sites
        homes = [url or f"https://{domain}/" for url, domain in zip(sites.pages_url, sites.domain, strict=True)]
        present_homes = compress(zip(homes, sites.id.tolist(), strict=True), sites.has_pages.tolist())
        self._all_homes = [*present_homes, *former_homes(snapshot)]
        self.use_by_host = uses_by_host(self._all_homes)
        site_id_by_domain = {host: use.site for host, use in self.use_by_host.items()} | present_domains
        self.texts = PublishedTexts(snapshot, self.content, site_id_by_domain)
        records = ProfileRecords(self.content, site_id_by_domain)
        derived = _places_of_directories(snapshot.sites)
        derived |= {"profile_row": _profile_rows(snapshot), "profile_records": [records] * len(snapshot.sites)}
        split = [urls.host_and_folder(home) for home in homes]
        derived |= {"pages_host": [host for host, _ in split], "pages_folder": [folder for _, folder in split]}
        derived["website"] = real_websites(snapshot)
        self.sites = _rows_by_id(PublishedSite, snapshot.sites, former_domains=former_domains, **derived)
        self.keywords = _rows_by_id(PublishedKeyword, snapshot.keywords, title=titles)
        self.localities = _rows_by_id(PublishedLocality, snapshot.localities, label=labels)

        local = snapshot.sites.take(snapshot.sites.is_directory & ~snapshot.sites.is_national)
        self.radii: dict[int, float] = dict(zip(local.id.tolist(), local.miles.tolist(), strict=True))
        self.branches = BranchIndex(snapshot)

        self.site_by_domain = {site.domain: site for site in self.sites.values() if site.domain}
        self.site_by_pages_host = {site.pages_host: site for site in self.sites.values() if site.has_pages}

        # These two hold former slugs as well. A slug never passes to another row, so none can clash.
        self.keyword_by_slug = {keyword.slug: keyword for keyword in self.keywords.values()}
        self.locality_by_slug = {locality.slug: locality for locality in self.localities.values()}
        former = snapshot.former_slugs
        for slug, keyword, locality in zip(former.slug, former.keyword.tolist(), former.locality.tolist(), strict=True):
            if keyword:
                self.keyword_by_slug.setdefault(slug, self.keywords[keyword])
            if locality:
                self.locality_by_slug.setdefault(slug, self.localities[locality])

    @cached_property
    def customers_by_logo(self) -> dict[str, list[PublishedSite]]:
        """The customers that have each uploaded logo, by the name of its file."""
        customers: dict[str, list[PublishedSite]] = {}
        for site in self.sites.values():
            logo = site.profile_row.logo
            if logo and logo.digest and not site.is_directory:
                customers.setdefault(logo.file, []).append(site)
        return customers

    @cached_property
    def full_lists(self) -> FullLists | None:
        """Whom each directory page lists, or None in a build of the first release. It is read once, on first use."""
        digests = self.snapshot.full_lists.record
        return FullLists.from_record(self.content.read(digests[0])) if len(digests) else None

    @cached_property
    def pages_hosts(self) -> set[str]:
        """Every host that has or had a site's pages, exactly as it was spelt: `www.` makes a difference."""
        return {urls.host_and_folder(home)[0] for home, _ in self._all_homes}

    def site_at(self, domain: str) -> PublishedSite | None:
        """Return the site that has or once had a domain, with or without `www.`. Its pages may be elsewhere."""
        domain = domain.removeprefix("www.")
        return self.site_by_domain.get(domain) or self.sites.get(self._site_id_by_former_domain.get(domain, 0))

    def parts(self, page: int) -> tuple[PublishedSite, PublishedKeyword | None, PublishedLocality | None]:
        """Return a page's site, keyword and locality. A home has no keyword, and only a local page has a locality."""
        site, keyword, locality = ids.unpack(page)
        return self.sites[site], self.keywords.get(keyword), self.localities.get(locality)

    def targets(self, pages: Iterable[int]) -> list[Target]:
        """Return the site, keyword and locality of each page that a page links to."""
        sites, keywords, locality_of = self.sites, self.keywords, self.localities.get
        return [(sites[site], keywords[keyword], locality_of(place)) for site, keyword, place in map(ids.unpack, pages)]

    def path(self, page: int) -> str:
        """Return a page's canonical path, such as `/plumber/austin-tx/`."""
        _, keyword, locality = ids.unpack(page)
        return urls.page_path(self.keywords.get(keyword), self.localities.get(locality))

    def url(self, page: int) -> str:
        """Return a page's canonical URL."""
        site, keyword, locality = self.parts(page)
        return urls.page_url(site, urls.page_path(keyword, locality))

    def label(self, page: int) -> str:
        """Return what a home or a keyword list calls this page, such as "Plumber" or "Austin, TX"."""
        site, keyword, locality = self.parts(page)
        if locality:
            return locality.label
        return keyword.title if keyword else site.name

    def text(self, page: int) -> Markup:
        """Return a page's text as HTML, or nothing if it has none. This may read a content record."""
        site, keyword, locality = self.parts(page)
        if not keyword:
            return Markup()
        return self.texts.html(page, site.name, keyword.phrase, keyword.title, locality.name if locality else "")

    def anchors(self, source: int, targets: Iterable[int]) -> list[str]:
        """Return the text of a page's links to these page ids."""
        return self.anchors_to(source, self.targets(targets))

    def anchors_to(self, source: int, targets: list[Target]) -> list[str]:
        """Return the text of a page's links to targets that are already looked up.

        A link's wording is drawn by a hash of its two pages alone, so it stays the same when other links come and go.
        """
        source_site, source_seed = self._site_and_seed(source)
        texts = []
        for site, keyword, locality in targets:
            if site is source_site:
                wordings = _INSIDE
            elif site.is_directory:
                wordings = _TO_DIRECTORY
            else:
                wordings = _TO_CUSTOMER
            target_seed = 5 * site.seed + keyword.seed
            if locality:
                forms = wordings.local
                target_seed += locality.seed
            else:
                forms = wordings.national
            draw = ((source_seed ^ target_seed) * _SCRAMBLE) >> 16
            texts.append(forms[draw % len(forms)](site, keyword, locality))
        return texts

    def _site_and_seed(self, page: int) -> tuple[PublishedSite, int]:
        """Return a page's site, and a number that stays with the page from build to build."""
        site, keyword, locality = self.parts(page)
        return site, site.seed + 3 * (keyword.seed if keyword else 0) + 7 * (locality.seed if locality else 0)
