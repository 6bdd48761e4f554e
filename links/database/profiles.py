"""Copies the sites' profiles into a snapshot's table, and their long parts into content records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q

from common.markdown import linked_hosts
from common.sql import read_rows
from directories.models import Site, StoredImage
from directories.profiles.images import LOGO_SIDE
from directories.stored_images import UPLOAD, is_upload
from links.database.content import BuildContent, in_batches
from links.database.texts import site_id_by_domain
from links.graph.page_texts import other_sites_than
from links.graph.profiles import ImageSize, encode_extra, encode_photos
from links.graph.snapshot import Profiles, from_rows

_FIELDS = ("brand", "business_type", "booking_url", "enquiry_email", "logo", "about", "photos", "extra")
# A site that is not active has only its error page, which shows none of these.
_ONLY_WHILE_ACTIVE = {"enquiry_email": "", "logo": "", "about": "", "photos": []}
_HOST = re.compile(r"://([^\s/?#)>]*)")
_PLAIN_HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")


def read_profiles(wanted: Q, content: BuildContent) -> Profiles:
    """Return the profiles of the wanted sites, and add the records that they name to `content`."""
    sites = []
    for site in read_rows(Site.objects.filter(wanted).order_by("id"), "id", "status", *_FIELDS):
        if site["status"] != "active":
            site |= _ONLY_WHILE_ACTIVE
        if any(map(site.get, _FIELDS)):
            sites.append(site)
    images = _Images((reference for site in sites for reference in (site["logo"], *site["photos"])), content)
    site_ids = site_id_by_domain() if any("://" in site["about"] for site in sites) else {}
    return from_rows(Profiles, (_row(site, images, site_ids, content) for site in sites))


def _links_to_other_sites(site_id: int, about: str, site_ids: Mapping[str, int]) -> str:
    """Return the hosts of other sites that a site's text links to, between spaces."""
    hosts = _HOST.findall(about)
    if not hosts:
        return ""
    is_other_site = other_sites_than(site_id, site_ids)
    # Parsing every text that has a link would take most of a quiet night, so first look for a reason to.
    if all(_PLAIN_HOST.fullmatch(host) and not is_other_site(host) for host in hosts):
        return ""
    return " ".join(filter(is_other_site, linked_hosts(about)))


def _row(
    site: dict[str, Any], images: "_Images", site_ids: Mapping[str, int], content: BuildContent
) -> tuple[Any, ...]:
    photos = [sizes for sizes in map(images.photo, site["photos"]) if sizes]
    return (
        site["id"],
        site["brand"],
        site["business_type"],
        site["booking_url"],
        bool(site["enquiry_email"]),  # The address itself is never published.
        *images.logo(site["logo"]),
        content.add(site["about"].encode()) if site["about"] else "",
        content.add(encode_photos(photos)) if photos else "",
        content.add(encode_extra(site["extra"])) if site["extra"] else "",
        _links_to_other_sites(site["id"], site["about"], site_ids),
    )


class _Images:
    """Turns references into the sizes to show, and has the build publish those that were uploaded.

    It reads no image's bytes. An upload that the catalogue lacks has no sizes, and so is not shown.
    """

    def __init__(self, references: Iterable[str], content: BuildContent) -> None:
        self._content = content
        self._sizes: dict[str, list[ImageSize]] = defaultdict(list)  # By reference, largest first.
        for uploads in in_batches({one.removeprefix(UPLOAD) for one in references if is_upload(one)}):
            rows = StoredImage.objects.filter(upload__in=uploads).order_by("-width", "-height")
            for upload, digest, kind, *measures in rows.values_list(
                "upload", "digest", "content_type", "width", "height"
            ):
                self._sizes[UPLOAD + upload].append(ImageSize.of_upload(digest, kind, *measures))

    def logo(self, reference: str) -> ImageSize:
        """Return the one size of a logo. A file can name a photo as a logo, and then a small size is taken."""
        if not is_upload(reference):
            return ImageSize(reference)
        for size in self._sizes[reference]:
            if max(size.width, size.height) <= LOGO_SIDE:
                self._publish(reference, size)
                return size
        return ImageSize("")

    def photo(self, reference: str) -> list[ImageSize]:
        """Return the sizes of a photo, largest first."""
        if not is_upload(reference):
            return [ImageSize(reference)]
        for size in self._sizes[reference]:
            self._publish(reference, size)
        return self._sizes[reference]

    def _publish(self, reference: str, size: ImageSize) -> None:
        self._content.add_image(reference.removeprefix(UPLOAD), size.digest)
