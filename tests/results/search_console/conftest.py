import itertools

import pytest

from tests.links.admin.conftest import boss, launched, staff  # noqa: F401

from .helpers import zipped


@pytest.fixture
def save(tmp_path):
    """Return a function that saves a text, bytes, or files as a ZIP, and returns the path."""
    numbers = itertools.count()

    def saved(content, name=None):
        path = tmp_path / "given" / (name or f"{next(numbers)}.{'csv' if isinstance(content, str) else 'zip'}")
        path.parent.mkdir(exist_ok=True, parents=True)
        content = zipped(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved
