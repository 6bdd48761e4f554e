import pytest

from links.graph import ids
from results import counts, roll_up
from results.models import Kind
from tests.apis.conftest import Caller
from tests.pages.helpers import ACME, GUIDE
from tests.results.search_console.helpers import export_of, imported, zipped

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.slow]

ROUTE = "/api/v1/results/pages"


def test_a_sites_rows_come_a_page_at_a_time(cast, admin_user, tmp_path):
    towns = [ids.pack(cast.acme.pk, cast.plumber.pk, town.pk) for town in (cast.austin, cast.buda, cast.round_rock)]
    counts.store(sorted((("2025-03-04", page, Kind.VIEW, 0), 5) for page in towns))
    (tmp_path / "march.zip").write_bytes(zipped(export_of({ACME: (3, 40, 2.25), GUIDE: (1, 1, 1)})))
    imported(tmp_path / "march.zip")
    api = Caller(admin_user, ["results"])

    def ask(query, method="GET"):
        return api(method, f"{ROUTE}?{query}")

    march = "site=acme.example&from=2025-03-01&to=2025-03-31&limit=2"
    first = ask(march).json()
    second = ask(f"{march}&after={first['next']}").json()
    counted = {"views": 5, "crawls": 0, "taps": 0, "enquiries": 0}
    search = {"search_clicks": 3, "search_impressions": 40, "search_position": 2.25}
    assert first["pages"] + second["pages"] == [
        {"url": ACME, **counted, **search},
        *({"url": ACME.replace("austin", town), **counted, **dict.fromkeys(search)} for town in ("buda", "round-rock")),
    ]
    assert (second["next"], second["notes"]) == (None, [])
    assert "2025-03-01 to 2025-03-31" in ask("site=acme.example&from=2025-03-02").json()["notes"][0]

    while roll_up.roll_up_batch():
        pass
    for query, status, field, words in [
        ("", 422, "site", "required"),
        ("site=nobody.example", 404, None, "No site"),
        ("site=acme.example&from=3/4/2025", 422, "from", "date"),
        ("site=acme.example&from=2025-03-02&to=2025-03-01", 422, "from", "after"),
        ("site=acme.example&to=2025-03-30", 422, "to", "Use to=2025-03-31"),
        ("site=acme.example&first=2025-03-01", 422, "first", "no such parameter"),
    ]:
        answer = ask(query)
        [error] = answer.json()["errors"]
        assert (answer.status_code, error["field"], words in error["message"]) == (status, field, True), error
    assert ask(march, "POST").status_code == 405
