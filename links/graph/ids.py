"""Page ids. One integer packs a site, a keyword and a locality, so a site's pages are one range of ids.

From the high bits down, the three row ids take 23, 20 and 20 bits.
The functions take integers or NumPy arrays alike. The layout is part of the stored format.
"""

from typing import Any

LOCALITY_BITS = 20
SITE_SHIFT = 40
PART_MASK = (1 << LOCALITY_BITS) - 1
MAX_SITE = (1 << 23) - 1

SITE_SPAN = (1 << SITE_SHIFT) - 1  # A site's ids run from `pack(site, 0, 0)` to that plus this.
NO_LOCALITY = 0  # In place of the locality on a national keyword's page.
LIST = PART_MASK  # In place of the locality on a site's home, and on a keyword's list of localities.
ALL_KEYWORDS = range(PART_MASK + 1)  # Every value that a page id's keyword can have.


def pack(site: Any, keyword: Any, locality: Any) -> Any:
    """Return the page id for the row ids of a site, a keyword and a locality."""
    return (site << SITE_SHIFT) | (keyword << LOCALITY_BITS) | locality


def unpack(page: Any) -> tuple[Any, Any, Any]:
    """Return the row ids of a page's site, keyword and locality."""
    return page >> SITE_SHIFT, (page >> LOCALITY_BITS) & PART_MASK, page & PART_MASK


def site_of(page: Any) -> Any:
    return page >> SITE_SHIFT


def keyword_of(page: Any) -> Any:
    return (page >> LOCALITY_BITS) & PART_MASK


def locality_of(page: Any) -> Any:
    return page & PART_MASK


def home_of(site: Any) -> Any:
    """Return the page id of a site's home, `/`, which has 0 in place of a keyword."""
    return (site << SITE_SHIFT) | LIST


def ranges_of(sites: Any, keywords: range = ALL_KEYWORDS) -> tuple[Any, int]:
    """Return each site's first possible page id for these keywords, and what must be added to reach its last."""
    return pack(sites, keywords.start, 0), (len(keywords) << LOCALITY_BITS) - 1


def bounds_of(first_site: int, last_site: int, keywords: range = ALL_KEYWORDS) -> tuple[int, int]:
    """Return the first site's lowest possible page id for these keywords, and the last site's highest."""
    return pack(first_site, keywords.start, 0), pack(last_site, keywords[-1], LIST)


def is_list(page: Any) -> Any:
    """Tell whether a page is a home or a keyword list. Those are published, but have no `Link` rows."""
    return page & PART_MASK == LIST


def is_keyword_list(page: Any) -> Any:
    """Tell whether a page is a keyword's list of localities."""
    return is_list(page) & (keyword_of(page) != 0)
