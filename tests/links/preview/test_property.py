"""A preview's changes are those of really importing and building, and it stores nothing.

Each seed is a week of random files. The real changes are counted from `export_links --shown`, with sets of text.
"""

import csv
import json
import os
import random
from collections import Counter
from io import StringIO

import pytest

from directories.models import Site
from links.plan import shares
from tests.links.preview.helpers import dry_run, everything_stored, output_of
from tests.links.properties.catalogues import RULES

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow, pytest.mark.usefixtures("build")]

SEEDS = range(4 * int(os.environ.get("PROPERTY_RUNS", "1")))
NIGHTS = 5
MEASURES = [f"{what}_{how}" for what in ("pages", "links_in", "links_out") for how in ("added", "removed")]
TOTALS = ["pages", "links", "pages_added", "pages_removed", "links_added", "links_removed", "link_rows_written"]
HEADERS = {
    "localities": "id,name,state,latitude,longitude",
    "keywords": "phrase,category,scope",
    "directories": "id,name,domain,scope,latitude,longitude,radius_miles,categories",
    "customers": "id,name,domain,latitude,longitude,service_miles,categories,status,opt_out,weight,hosting,pages_url",
}
ROWS = {"localities": 7, "keywords": 4, "directories": 4, "customers": 16}


def random_row(table, number, draw):
    """Make a row. A site's addresses always hold its id, whatever else changes."""
    place = f"{30 + draw.randrange(5) / 8},{-97 - draw.randrange(3) / 8}"
    if table == "localities":
        return f"{number},Town {number},TX,{place}"
    if table == "keywords":
        return f"service {number},{'ab'[number % 2]},{draw.choice(['local', 'local', 'national'])}"
    ending = draw.choice(["example", "test"])
    if table == "directories":
        reach = draw.choice(["national,,,", f"local,{place},15", f"local,{place},40"])
        return f"d{number},Guide {number},d{number}.{ending},{reach},{draw.choice(['', '', 'a'])}"
    domain, hosting = f"c{number}.{ending}", draw.choice(["pages"] * 4 + ["listing"])
    if number % 7 == 0:
        domain, hosting = f"https://www.facebook.com/c{number}", "listing"
    pages_url = draw.choice(["", "", f"https://{domain}/areas/", f"https://areas.{domain}/"]) * (hosting == "pages")
    choices = [[5, 25], ["a", "a", "b", "a|b"], ["active"] * 7 + ["quit"], [""] * 6 + ["inbound", "outbound"], [1, 9]]
    cells = ",".join(str(draw.choice(values)) for values in choices)
    return f"c{number},Firm {number},{domain},{place},{cells},{hosting},{pages_url}"


def change_some_rows(tables, draw):
    """Edit, add and drop a few rows, and return the tables that were touched."""
    touched = {"customers", *draw.sample(list(ROWS), draw.randrange(3))}
    for table in sorted(touched):
        for _ in range(3 if table == "customers" else 1):
            number = draw.randrange(ROWS[table] + 3)
            if draw.random() < 0.25 and table != "keywords":
                tables[table].pop(number, None)
            else:
                tables[table][number] = random_row(table, number, draw)
    return touched


def page_of(url):
    """Return the site's id and the path inside its pages, which stay the same when it moves."""
    host, _, path = url.removeprefix("https://").partition("/")
    return path if host.endswith("facebook.com") else host.split(".")[-2], path.removeprefix("areas/")


def link_of(source_url, target_url):
    """Return a link's two ends. A directory's page links to a customer once, whether to a page or to a listing."""
    source, (site, path) = page_of(source_url), page_of(target_url)
    return source, (site, "" if site.startswith("c") else path)


def exported():
    """Return the published pages, the shown links between sites, and all links as they are written."""
    rows = [row[:2] for row in list(csv.reader(StringIO(output_of("export_links", "--shown"))))[1:]]
    links = {link_of(*row) for row in rows}
    return {source for source, _ in links}, {(a, b) for a, b in links if a[0] != b[0]}, set(map(tuple, rows))


def differences(before, after):
    counts = Counter()
    for word, (pages, links, _), (other_pages, other_links, _) in (
        ("added", after, before),
        ("removed", before, after),
    ):
        counts.update((site, f"pages_{word}") for site, _ in pages - other_pages)
        for source, target in links - other_links:
            counts.update([(source[0], f"links_out_{word}"), (target[0], f"links_in_{word}")])
    return counts


@pytest.mark.parametrize("seed", SEEDS)
def test_a_preview_equals_importing_and_building(seed, tmp_path, settings, monkeypatch):
    draw = random.Random(seed)
    settings.LINK_RULES = RULES[:1] if seed % 4 == 3 else []
    monkeypatch.setattr(shares, "WORK_PER_PASS", 1500)  # So that a site's links come from several passes.
    tables = {table: {n: random_row(table, n, draw) for n in range(count)} for table, count in ROWS.items()}
    touched, before, seen = set(ROWS), (set(), set(), set()), Counter()

    for night in range(NIGHTS):
        files = [tmp_path / f"{table}.csv" for table in sorted(touched)]
        for file in files:
            file.write_text("\n".join([HEADERS[file.stem], *tables[file.stem].values()]) + "\n")
        flags = ["--list-without-site", "--sync"] if draw.random() < 0.7 else ["--list-without-site"]
        is_waiting = night == 2  # This one is imported first, and previewed as the changes now waiting.
        if is_waiting:
            output_of("import_catalog", *files, *flags)

        stored = everything_stored()
        said = dry_run(*([] if is_waiting else ["--with", *files, *flags]), "--changes", tmp_path / "changes")
        assert everything_stored() == stored

        output_of("import_catalog", *files, *flags)
        real = json.loads(output_of("build_links", "--json", "--workers=1"))
        after = exported()
        expected = differences(before, after)
        sites = {site.name: site for site in Site.objects.all()}
        rows = list(csv.DictReader((tmp_path / "changes").open()))
        counted = {(sites[row["name"]].key, name): int(row[name]) for row in rows for name in MEASURES}
        assert +Counter(counted) == expected
        assert len(rows) == len({site for site, _ in expected})
        assert [row["domain"] for row in rows] == [sites[row["name"]].domain for row in rows]
        assert rows == [{name: str(site[name]) for name in rows[0]} for site in said["changes"]]
        net = [site["links_in_added"] - site["links_in_removed"] for site in said["changes"]]
        assert net == sorted(net)
        assert [said[name] for name in TOTALS] == [real[name] for name in TOTALS]
        assert without_row_ids(said["report"]) == without_row_ids(real["report"])

        for site in said["changes"]:
            for measure in MEASURES[2:]:
                links = [(link["source_url"], link["target_url"]) for link in site["samples"].get(measure, [])]
                there, not_there = (after, before) if measure.endswith("added") else (before, after)
                assert len(links) == min(3, site[measure])
                assert set(links) <= there[2] - not_there[2]
                assert all(page_of(link["_in_" in measure])[0] == site["id"] for link in links)

        seen.update(measure for _, measure in expected)
        touched, before = change_some_rows(tables, draw), after
    assert set(seen) == set(MEASURES)


def without_row_ids(report):
    return {name: sorted((entry["id"], entry["cause"]) for entry in entries) for name, entries in report.items()}
