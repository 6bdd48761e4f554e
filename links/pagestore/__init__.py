"""The page store: what the published build serves from. It is a cache that the database can refill.

An import publishes the withdrawn set here. So that it need not wait for NumPy, the stores and `withdrawn` load that
only in the functions that handle pages.
"""

from django.conf import settings

from links.pagestore.base import PageStore


def page_store() -> PageStore:
    """Return the store that the settings choose: Redis if `REDIS_URL` is set, and otherwise an LMDB file."""
    if settings.REDIS_URL:
        from links.pagestore.redis import RedisStore

        return RedisStore()
    from links.pagestore.embedded import EmbeddedStore

    return EmbeddedStore(settings.DATA_DIR / "pages.lmdb")
