"""The limit on requests with an API key."""

from .environment import whole_number

API_RATE = whole_number("API_RATE", 6_000, lowest=1, highest=1_000_000_000)
