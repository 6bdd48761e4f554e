"""A site's profile as templates get it. The short fields come from the snapshot, and the long ones from records."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from common.markdown import render_markdown
from links.graph import urls
from links.graph.content import ContentReader
from links.graph.page_texts import other_sites_than

ABOUT_TOP_HEADING = 3  # Pages put it under a heading of their own.


class ImageSize(NamedTuple):
    """One size of an uploaded image, or an image at the operator's address, whose measures are then 0."""

    file: str  # The record's digest and an extension, such as `9f86…0a08.webp`, or else the address.
    width: int = 0
    height: int = 0

    @classmethod
    def of_upload(cls, digest: str, content_type: str, width: int, height: int) -> "ImageSize":
        return cls(f"{digest}.{content_type.removeprefix('image/')}", width, height)

    @property
    def content_type(self) -> str:
        return f"image/{self.file.rpartition('.')[2]}"

    @property
    def digest(self) -> str:
        """The digest of its content record. It is empty for an image at the operator's address, which has none."""
        return self.file.partition(".")[0] if self.width else ""


Photo = list[ImageSize]  # Its sizes, largest first.


def encode_photos(photos: list[Photo]) -> bytes:
    """Return the content record of a site's photos."""
    return json.dumps(photos, separators=(",", ":")).encode()


def decode_photos(record: bytes) -> list[Photo]:
    return [[ImageSize(*size) for size in sizes] for sizes in json.loads(record)]


class Extra(dict[str, str]):
    """A site's `x_…` cells. The column `x_items` is `items` or `x_items`, since Jinja reads `.items` as a method."""

    def __missing__(self, name: str) -> str:
        if isinstance(name, str) and name.startswith("x_"):
            return self[name.removeprefix("x_")]
        raise KeyError(name)


def encode_extra(cells: dict[str, str]) -> bytes:
    """Return the content record of a site's `x_…` cells."""
    return json.dumps(cells, sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode()


def decode_extra(record: bytes) -> Extra:
    return Extra(json.loads(record))


class ShownImage(NamedTuple):
    """An image as one site's pages show it."""

    src: str
    srcset: str  # Empty unless it has several sizes.
    width: int | None  # None for an image at the operator's address, which is never fetched.
    height: int | None
    url: str  # `src` as a full address.

    @classmethod
    def on(cls, site: urls.HasAddress, sizes: list[ImageSize]) -> "ShownImage":
        """Give an image the addresses under which this site serves it."""
        largest = sizes[0]
        if not largest.digest:
            return cls(largest.file, "", None, None, largest.file)
        hrefs = [urls.page_href(site, urls.image_path(size.file)) for size in sizes]
        # A very tall image can have two sizes of one width, and `srcset` may name a width only once.
        by_width = {size.width: href for size, href in zip(sizes, hrefs, strict=True)}
        srcset = ", ".join(f"{href} {width}w" for width, href in by_width.items()) if len(by_width) > 1 else ""
        url = urls.page_url(site, urls.image_path(largest.file))
        return cls(hrefs[0], srcset, largest.width, largest.height, url)


class ProfileRow(NamedTuple):
    """One site's row of the snapshot's `Profiles`. The last three are digests of content records, or empty."""

    brand: str = ""
    business_type: str = ""
    booking_url: str = ""
    takes_enquiries: bool = False
    logo: ImageSize | None = None
    about: str = ""
    photos: str = ""
    extra: str = ""


NO_PROFILE = ProfileRow()


class ProfileRecords:
    """Reads the long parts of one build's profiles.

    Every site refers to this, so it refers to no site. A cycle would keep a replaced build in a server's memory.
    """

    def __init__(self, content: ContentReader, site_id_by_domain: dict[str, int]) -> None:
        self._content, self._site_id_by_domain = content, site_id_by_domain

    def about(self, site_id: int, digest: str) -> Markup:
        if not digest:
            return Markup()
        return self._content.parsed(("about", site_id), digest, lambda record: self._as_html(site_id, record))

    def _as_html(self, site_id: int, record: bytes) -> Markup:
        return render_markdown(record.decode(), other_sites_than(site_id, self._site_id_by_domain), ABOUT_TOP_HEADING)

    def photos(self, digest: str) -> list[Photo]:
        return self._content.parsed("photos", digest, decode_photos) if digest else []

    def extra(self, digest: str) -> Extra:
        return self._content.parsed("extra", digest, decode_extra) if digest else Extra()


@dataclass(slots=True)
class Profile:
    """What templates get as `site.profile`. Only `about` and `photos` may read the page store."""

    _site: urls.HasAddress
    _site_id: int
    _row: ProfileRow
    _records: ProfileRecords

    @property
    def business_type(self) -> str:
        return self._row.business_type

    @property
    def booking_url(self) -> str:
        return self._row.booking_url

    @property
    def takes_enquiries(self) -> bool:
        return self._row.takes_enquiries

    @property
    def logo(self) -> ShownImage | None:
        return self.logo_on(self._site)

    def logo_on(self, site: urls.HasAddress) -> ShownImage | None:
        """Return the logo for a card on another site, which serves it under its own address."""
        return ShownImage.on(site, [self._row.logo]) if self._row.logo else None

    @property
    def about(self) -> Markup:
        return self._records.about(self._site_id, self._row.about)

    @property
    def photos(self) -> tuple[ShownImage, ...]:
        return tuple(ShownImage.on(self._site, sizes) for sizes in self._records.photos(self._row.photos))

    def uploads(self) -> list[ImageSize]:
        """Return every size of each image that was uploaded for the site."""
        sizes = [size for photo in self._records.photos(self._row.photos) for size in photo]
        return [size for size in (self._row.logo, *sizes) if size and size.digest]
