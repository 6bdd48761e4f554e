from datetime import timedelta

import pytest
from django.utils import timezone

from tests.links.admin.conftest import boss, launched, staff  # noqa: F401


@pytest.fixture
def pass_days(monkeypatch):
    """Stop Django's clock at noon, 200 days ago. Calling this moves it on, and returns the new day."""
    clock = [timezone.localtime().replace(hour=12) - timedelta(days=200)]
    monkeypatch.setattr(timezone, "now", lambda: clock[0])

    def move(days):
        clock[0] += timedelta(days=days)
        return timezone.localdate()

    return move
