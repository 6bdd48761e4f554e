"""Where the sites of a plain catalogue have their pages. No rule reads it."""

import random
from dataclasses import replace

# The domain goes in the braces. "k0" is also a keyword's slug.
HOMES = [
    "",
    "",
    "www.{}/",
    "www.{}/areas/",
    "{}/areas/",
    "{}/Areas/St%C3%A4dte/",
    "{}/k0/",
    "areas.{}/",
    "areas.{}/k0/",
]


def pages_url(row, domain):
    return f"https://{row.home.format(domain)}" if row.home and domain else ""


def with_homes_changed(catalogue, seed):
    """The catalogue with about a third of its sites' pages moved, some of them back to the default."""
    draw = random.Random(f"homes {seed}")

    def moved(rows):
        return tuple(replace(row, home=draw.choice(HOMES)) if draw.random() < 0.35 else row for row in rows)

    return replace(catalogue, customers=moved(catalogue.customers), directories=moved(catalogue.directories))
