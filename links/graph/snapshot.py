"""The catalogue as one build saw it: plain columns, with no Django in sight.

A snapshot is the planner's only input. Each build saves its own, and publishes it as the dictionary
from which URLs, anchor text and cards are rendered. Tables refer to each other by row id, with 0 for
"none" or "all", and every table is in a fixed order, so equal catalogues give equal bytes.
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self, cast

import numpy as np

from links.arrays import Columns, Flags, Floats, Ints, Texts, find
from links.errors import DamagedSnapshot
from links.graph import ids
from links.graph.formats import HEAD_BYTES, Document, Format, Table, decode_table, if_absent

# The columns that `Sites` and `Branches` both have, and that say where a site or a branch is.
PLACE_COLUMNS = ("address", "city", "state", "zip", "latitude", "longitude", "miles", "country")


def _give_each_customer_a_branch(document: Document) -> None:
    """Upgrade format 2, where a customer had one address. Its branch has the customer's id, as in the database."""
    sites = document["sites"]
    customers = [row for row, is_directory in enumerate(sites["is_directory"]) if not is_directory]
    copied = {name: [sites[name][row] for row in customers] for name in ("id", *PLACE_COLUMNS) if name in sites}
    document["branches"] = {**copied, "customer": copied["id"]}


# Raise the number with any new table, column or option. A step that derives new tables from old ones goes in
# `upgrades`, under the number of the format that it reads.
FORMAT = Format("A build's snapshot", 3, upgrades={2: _give_each_customer_a_branch})


@dataclass(frozen=True, eq=False)
class Sites(Columns):
    """Every customer and directory, active or not.

    A customer's `PLACE_COLUMNS` repeat those of its one open branch. They are blank for a *chain*, which is a
    customer with several.
    """

    id: Ints  # The row's id in the database.
    key: Texts  # The operator's own id for it.
    is_directory: Flags
    is_national: Flags
    active: Flags
    name: Texts
    domain: Texts  # Empty for a listing that has none.
    address: Texts
    city: Texts
    state: Texts
    zip: Texts
    latitude: Floats  # NaN for a national directory that has none.
    longitude: Floats
    miles: Floats  # A customer's service miles; a local directory's radius.
    weight: Ints
    rel: Texts
    noindex: Flags
    country: Texts = field(metadata=if_absent(""))  # An ISO code. Wherever it is empty, it matches any country.
    noindex_without_text: Flags = field(metadata=if_absent(False))  # A customer's own switch.
    has_pages: Flags = field(metadata=if_absent(True))  # False for a *listing*, which only directories show.
    pages_url: Texts = field(metadata=if_absent(""))  # Empty where its pages are at the root of its domain.


@dataclass(frozen=True, eq=False)
class Profiles(Columns):
    """What cards need of a site's profile, and where the rest is. A site with nothing in its profile has no row."""

    site: Ints
    brand: Texts
    business_type: Texts
    booking_url: Texts
    takes_enquiries: Flags = field(metadata=if_absent(False))
    # These three are a `links.graph.profiles.ImageSize`.
    logo: Texts = field(metadata=if_absent(""))
    logo_width: Ints = field(metadata=if_absent(0))
    logo_height: Ints = field(metadata=if_absent(0))
    # The digests of content records. Each is empty where the site has no such thing.
    about_record: Texts = field(metadata=if_absent(""))
    photos_record: Texts = field(metadata=if_absent(""))
    extra_record: Texts = field(metadata=if_absent(""))
    # The hosts of other sites that its `about` links to, between spaces. Pages show those links as plain text.
    about_plain_links: Texts = field(metadata=if_absent(""))


@dataclass(frozen=True, eq=False)
class PageTexts(Columns):
    """Where the words of each text are. `links.graph.page_texts` says which pages take it."""

    scope: Ints  # Its site, keyword and locality, packed like a page id, with 0 for any. Ascending.
    record: Texts  # The digest of a content record.


@dataclass(frozen=True, eq=False)
class TextLinks(Columns):
    """The texts' links to sites of the network. Each is plain text on the pages of every other site."""

    scope: Ints  # The text's.
    host: Texts
    site: Ints


@dataclass(frozen=True, eq=False)
class Branches(Columns):
    """Every open branch, whether or not its customer is active."""

    id: Ints
    customer: Ints
    address: Texts
    city: Texts
    state: Texts
    zip: Texts
    latitude: Floats
    longitude: Floats
    miles: Floats  # Its service miles.
    country: Texts = field(metadata=if_absent(""))
    key: Texts = field(metadata=if_absent(""))  # No two branches of one customer share one.
    name: Texts = field(metadata=if_absent(""))  # Empty where it goes by the customer's name.
    hide_address: Flags = field(metadata=if_absent(False))
    phone: Texts = field(metadata=if_absent(""))
    hours: Texts = field(metadata=if_absent(""))
    special_hours: Texts = field(metadata=if_absent(""))
    time_zone: Texts = field(metadata=if_absent(""))
    web_page: Texts = field(metadata=if_absent(""))


@dataclass(frozen=True, eq=False)
class NamedLocalities(Columns):
    """The localities that branches serve by name, in place of those within their service miles."""

    branch: Ints
    locality: Ints


@dataclass(frozen=True, eq=False)
class BranchTowns(Columns):
    """Two localities of each active customer's branches, as the planner found them. 0 stands for none."""

    branch: Ints
    own_town: Ints  # The locality that has its city's name, whether or not it serves it.
    nearest: Ints  # The nearest of those that it serves and that are not excluded.


@dataclass(frozen=True, eq=False)
class ChainLocalities(Columns):
    """The localities that each branch of an active chain serves, as the planner found them, less the excluded ones.

    From these a page view tells which branches to show, and what is left when one closes.
    """

    branch: Ints
    locality: Ints


@dataclass(frozen=True, eq=False)
class FullListsRecord(Columns):
    """The digest of the content record with the directories' full lists. A build of the first release has no row."""

    record: Texts


@dataclass(frozen=True, eq=False)
class Keywords(Columns):
    """Every keyword, active or not."""

    id: Ints
    key: Texts
    phrase: Texts
    slug: Texts
    category_id: Ints
    category: Texts
    is_national: Flags
    active: Flags


@dataclass(frozen=True, eq=False)
class Localities(Columns):
    """Every locality, active or not."""

    id: Ints
    key: Texts
    name: Texts
    state: Texts
    slug: Texts
    latitude: Floats
    longitude: Floats
    population: Ints
    active: Flags
    country: Texts = field(metadata=if_absent(""))


@dataclass(frozen=True, eq=False)
class SiteCategories(Columns):
    """The categories that each site is in."""

    site: Ints
    category: Ints


@dataclass(frozen=True, eq=False)
class NamedKeywords(Columns):
    """The keywords that each customer names one by one, beside those of its categories."""

    customer: Ints
    keyword: Ints


@dataclass(frozen=True, eq=False)
class OptOuts(Columns):
    """The opt-outs in force on the day of the build. Directory 0 stands for all directories."""

    customer: Ints
    directory: Ints
    inbound: Flags
    outbound: Flags


@dataclass(frozen=True, eq=False)
class Exclusions(Columns):
    """The keywords and localities that a customer must have no page for. Each row names one of the two."""

    customer: Ints
    keyword: Ints
    locality: Ints


@dataclass(frozen=True, eq=False)
class Pins(Columns):
    """The customers that are pinned on a directory."""

    customer: Ints
    directory: Ints


@dataclass(frozen=True, eq=False)
class FormerDomains(Columns):
    """The domains that sites used to have, which redirect."""

    domain: Texts
    site: Ints


@dataclass(frozen=True, eq=False)
class FormerPagesUrls(Columns):
    """Where sites' homes used to be. The addresses of the pages there redirect."""

    url: Texts
    site: Ints


@dataclass(frozen=True, eq=False)
class FormerSlugs(Columns):
    """The slugs that keywords and localities used to have, which redirect. Each row names one of the two."""

    slug: Texts
    keyword: Ints
    locality: Ints


@dataclass(frozen=True)
class PlanOptions:
    """All that a plan depends on beside the catalogue. An option that older snapshots lack needs a default."""

    links_per_page: int
    localities_per_customer: int
    rules: list[str]  # Dotted paths of the rules added as code.
    code: str  # Changes whenever the planner's or those rules' behaviour may have.
    # `links.plan.VERSION` when the snapshot was taken.
    rules_version: int = 1
    own_towns: bool = False  # The catalogue's switch: a branch always serves its own town (P1).


def from_rows(table: type[Table], rows: Iterable[Sequence[Any]]) -> Table:
    """Make a table from rows that have a value for each of its columns, in order."""
    columns = list(zip(*rows, strict=True))
    if not columns:
        return decode_table(table, {})
    names = [column.name for column in fields(table)]
    return decode_table(table, dict(zip(names, columns, strict=True)))


def placed_at_sole_branches(sites: Sites, branches: Branches) -> Sites:
    """Return the sites, which must be in order of id, with each customer that has one open branch at that branch."""
    site, is_known = find(sites.id, branches.customer)
    is_sole = is_known & (np.bincount(site[is_known], minlength=len(sites) + 1)[site] == 1)
    columns = {name: getattr(sites, name).copy() for name in PLACE_COLUMNS}
    for name, column in columns.items():
        column[site[is_sole]] = getattr(branches, name)[is_sole]
    return replace(sites, **columns)


def with_no_locality_first(localities: Localities) -> Localities:
    """Return the localities behind a blank row, which stands for "none" on a national keyword's page."""
    blank = from_rows(Localities, [(ids.NO_LOCALITY, "", "", "", "", np.nan, np.nan, 0, False, "")])
    return Localities.join([blank, localities])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The options and the tables. A table that an older snapshot lacks opens empty."""

    options: PlanOptions
    sites: Sites
    keywords: Keywords
    localities: Localities
    site_categories: SiteCategories
    named_keywords: NamedKeywords
    opt_outs: OptOuts
    exclusions: Exclusions
    pins: Pins
    former_domains: FormerDomains
    former_slugs: FormerSlugs
    branches: Branches
    named_localities: NamedLocalities
    profiles: Profiles = field(default_factory=lambda: from_rows(Profiles, []))
    texts: PageTexts = field(default_factory=lambda: from_rows(PageTexts, []))
    text_links: TextLinks = field(default_factory=lambda: from_rows(TextLinks, []))
    former_pages_urls: FormerPagesUrls = field(default_factory=lambda: from_rows(FormerPagesUrls, []))
    # A build fills these three in before it saves the snapshot. They follow from the rest, so no digest covers them.
    branch_towns: BranchTowns = field(default_factory=lambda: from_rows(BranchTowns, []))
    chain_localities: ChainLocalities = field(default_factory=lambda: from_rows(ChainLocalities, []))
    full_lists: FullListsRecord = field(default_factory=lambda: from_rows(FullListsRecord, []))

    @classmethod
    def _table_types(cls) -> dict[str, type[Columns]]:
        return {part.name: cast(type[Columns], part.type) for part in fields(cls) if part.name != "options"}

    def content_digests(self) -> set[str]:
        """Return the digests in every column called `record` or `…_record`. Each names a content record."""
        digests: set[str] = set()
        for table in self._table_types():
            for name, column in getattr(self, table).columns().items():
                if name == "record" or name.endswith("_record"):
                    digests.update(column)
        return digests - {""}

    def to_json(self) -> bytes:
        """Return the snapshot as a document in this release's format."""
        return FORMAT.encode(self._document())

    def _document(self) -> Document:
        return {"options": asdict(self.options), **{name: getattr(self, name) for name in self._table_types()}}

    def digest(self) -> str:
        """Return a hash that is equal for equal catalogues and options, whichever format they were read from."""
        as_taken = replace(
            self,
            branch_towns=from_rows(BranchTowns, []),
            chain_localities=from_rows(ChainLocalities, []),
            full_lists=from_rows(FullListsRecord, []),
        )
        digest = hashlib.sha256()
        for piece in FORMAT.encode_in_pieces(as_taken._document()):
            digest.update(piece)
        return digest.hexdigest()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> Self:
        """Read what a build of this or an older release saved: `to_json()`, compressed with zlib."""
        refuse_newer_snapshot(packed)  # A server asks again at every request, so refuse before the costly part.
        try:
            document = FORMAT.decode(zlib.decompress(packed))
        except zlib.error:
            raise DamagedSnapshot from None
        tables: dict[str, Any] = {
            name: decode_table(table, document.get(name, {})) for name, table in cls._table_types().items()
        }
        return cls(PlanOptions(**document["options"]), **tables)


def refuse_newer_snapshot(packed: bytes | memoryview) -> None:
    """Raise `NewerFormat` if a newer release saved this snapshot."""
    FORMAT.refuse_newer_document(_head_of(packed))


def is_older_snapshot(packed: bytes | memoryview) -> bool:
    """Say whether this snapshot was saved in an older format than this release writes."""
    return FORMAT.is_older_document(_head_of(packed))


def _head_of(packed: bytes | memoryview) -> bytes:
    """Unpack only the first bytes of a snapshot, which hold its format's number."""
    try:
        return zlib.decompressobj().decompress(packed, HEAD_BYTES)
    except zlib.error:
        return b""  # It is damaged, so a build or a refill may replace it.
