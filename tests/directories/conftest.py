import itertools
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from directories import gazetteer
from directories.gazetteer import NamedPlace
from directories.signals import catalogue_changed

SMALL_GAZETTEER = [
    NamedPlace("4671654", "Austin", "TX", 30.26715, -97.74306, 974_447),
    NamedPlace("4407066", "St. Louis", "MO", 38.62727, -90.19789, 279_695),
    NamedPlace("4409896", "Springfield", "MO", 37.21533, -93.29824, 170_188),
    NamedPlace("4931972", "Cambridge", "MA", 42.3751, -71.10561, 110_402),
    NamedPlace("4250542", "Springfield", "IL", 39.80172, -89.64371, 114_394),
]


@pytest.fixture
def small_gazetteer(monkeypatch):
    """Five places for the 17,000 of the US, which take seconds to store. Other countries have their 100 largest."""
    real = gazetteer.places
    monkeypatch.setattr(
        gazetteer, "places", lambda country="US": SMALL_GAZETTEER if country == "US" else real(country)[:100]
    )


@pytest.fixture
def run_import(tmp_path, small_gazetteer):
    """Run the command on files given as keywords. `refusal` is its last word when it exits non-zero."""
    numbers = itertools.count()

    def run(*flags, **files):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        for name, content in files.items():
            (folder / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        out, err, refusal = StringIO(), StringIO(), ""
        try:
            call_command("import_catalog", *sorted(folder.iterdir()), *flags, stdout=out, stderr=err)
        except CommandError as error:
            refusal = str(error)
        return SimpleNamespace(out=out.getvalue(), err=err.getvalue(), refusal=refusal)

    return run


@pytest.fixture
def load(run_import):
    """An import that must succeed."""

    def run(*flags, **files):
        result = run_import(*flags, **files)
        assert not result.refusal, result.err + result.refusal
        return result

    return run


@pytest.fixture
def announcements(monkeypatch):
    """One item for each `catalogue_changed`. Other apps' listeners are silenced."""
    heard = []
    monkeypatch.setattr(catalogue_changed, "send", lambda sender, changes: heard.append(changes))
    return heard
