import pytest

from results import counts


@pytest.fixture(autouse=True)
def empty_buffer():
    counts.COUNTER.reset()
