import pytest
from django.utils import timezone

from apis import keys
from apis.models import ApiKey
from shortener import counts
from shortener.models import ShortLink

from .conftest import Api, make

pytestmark = pytest.mark.django_db


def fields(response):
    return response.status_code, [fault["field"] for fault in response.json()["errors"]]


def test_create_read_edit_and_disable(api, client):
    created = api("post", "links", {"url": "a.example", "title": "A"})
    link = created.json()
    assert (created.status_code, link["url"], link["state"]) == (201, "https://a.example/", "active")
    assert link["short_url"] == f"http://localhost/s/{link['code']}"
    assert client.get(link["qr_svg"])["Content-Type"] == "image/svg+xml"
    again = api("post", "links", {"url": "https://a.example/"})
    assert (again.status_code, again.json()) == (200, link)
    path = f"links/{link['code']}"
    assert api("get", path).json() == link
    changes = {"url": "https://b.example/", "max_visits": 5, "expires_at": "2099-01-01T00:00:00Z"}
    assert api("patch", path, changes).json() == {**link, **changes}
    assert api("patch", path, {"max_visits": None}).json() == {**link, **changes, "max_visits": None}
    assert api("delete", path).json()["state"] == "disabled"
    assert client.get(link["short_url"]).status_code == 410
    api("patch", path, {"disabled": False})
    assert client.get(link["short_url"])["Location"] == "https://b.example/"


def test_two_users_see_and_edit_nothing_of_each_other_s(api, bob):
    bobs = Api(bob)
    code = api("post", "links", {"url": "a.example"}).json()["code"]
    own = bobs("post", "links", {"url": "a.example"}).json()
    assert own["code"] != code
    for method, tail in [("get", ""), ("get", "/stats"), ("patch", ""), ("delete", "")]:
        assert bobs(method, f"links/{code}{tail}", {"title": "x"}).status_code == 404
    assert bobs("get", "links").json()["links"] == [own]
    assert code not in bobs("get", "export").getvalue().decode()


def test_a_key_is_stored_hashed_and_stops_when_revoked_or_its_owner_leaves(api, ann, client):
    assert api.secret not in str(ApiKey.objects.values())
    client.force_login(ann)
    assert client.get("/api/v1/shortener/links").status_code == 401
    keys.revoke(ApiKey.objects.all())
    assert api("get", "links").status_code == 401
    second = Api(ann)
    assert second("get", "links").status_code == 200
    ann.is_active = False
    ann.save()
    assert second("get", "links").status_code == 401


def test_a_batch_keeps_its_order(api):
    urls = [f"https://a.example/{number}" for number in (3, 1, 2, 1)]
    links = api("post", "batch", {"links": [{"url": url} for url in urls]}).json()["links"]
    assert [link["url"] for link in links] == urls
    assert links[1] == links[3]


def test_a_batch_with_faults_names_them_all_and_stores_nothing(api):
    batch = [{"url": "a.example", "alias": "x"}, {"url": "ftp://a.example"}, {"url": "b.example", "alias": "x"}]
    assert fields(api("post", "batch", {"links": batch})) == (422, ["links.1.url", "links.2.alias"])
    assert not ShortLink.objects.exists()


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("post", "links", {}, (422, ["url"])),
        ("post", "links", "{", (400, [None])),
        ("post", "links", {"url": "a.example", "maxVisits": 1}, (422, ["maxVisits"])),
        ("post", "links", {"url": "a.example", "max_visits": 0}, (422, ["max_visits"])),
        ("post", "links", {"url": "a.example", "expires_at": "9999-12-31T23:00:00-05:00"}, (422, ["expires_at"])),
        ("post", "links", {"url": "b.example", "alias": "sale"}, (409, ["alias"])),
        ("post", "links", {"url": "x" * 3_000_000}, (413, [None])),
        ("post", "batch", {"links": [{"url": "a.example"}] * 1_001}, (422, ["links"])),
        ("patch", "links/sale", {"url": None}, (422, ["url"])),
        ("patch", "links/sale", {"url": "javascript:1"}, (422, ["url"])),
        ("patch", "links/sale", {"code": "other"}, (422, ["code"])),
        ("get", "links/%00", "", (404, [None])),
        ("get", "links/sale/stats?days=0", "", (422, ["days"])),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals_share_one_shape(api, ann, method, path, body, expected):
    make(owner=ann, alias="sale")
    assert fields(api(method, path, body)) == expected


def test_each_link_of_a_batch_counts_towards_the_rate(api, settings):
    assert settings.SHORTENER_RATE >= 5_000
    settings.SHORTENER_RATE = 3
    batch = {"links": [{"url": "a.example"}] * 2}
    assert [api("post", "batch", batch).status_code for _ in range(2)] == [200, 429]
    assert api("post", "links", {"url": "b.example"}).status_code == 201


def test_the_list_is_paged_newest_first(api, ann):
    made = [make(f"a.example/{number}", ann).code for number in range(4)]
    first = api("get", "links?limit=2").json()
    second = api("get", f"links?limit=2&before={first['next']}").json()
    assert [link["code"] for link in first["links"] + second["links"]] == made[::-1]
    assert second["next"] is None


def test_stats(api, ann, client):
    make(owner=ann, alias="sale")
    client.head("/s/sale")
    for _ in range(2):
        client.get("/s/sale", headers={"referer": "https://news.example/a"})
    counts.flush()
    stats = api("get", "links/sale/stats?days=3").json()
    assert (stats["visits"], stats["bot_visits"]) == (2, 1)
    assert [day["visits"] for day in stats["days"]] == [0, 0, 2]
    assert stats["days"][-1]["day"] == str(timezone.localdate())
    assert stats["referrers"] == [
        {"host": "news.example", "visits": 2, "bot_visits": 0},
        {"host": "", "visits": 0, "bot_visits": 1},
    ]


def test_a_code_that_ends_in_stats_is_reachable(api, ann):
    ShortLink.objects.create(code="blog/stats", url="https://a.example/", owner=ann)
    assert api("get", "links/blog/stats").json().get("code") == "blog/stats"
    make(owner=ann, alias="blog")
    assert "days" in api("get", "links/blog/stats").json()
    assert api("get", "links/blog/stats/").json()["code"] == "blog/stats"
    assert "days" in api("get", "links/blog/stats/stats").json()
    assert api("patch", "links/blog/stats", {"title": "Figures"}).json()["title"] == "Figures"
    assert api("delete", "links/blog/stats").json()["code"] == "blog/stats"
    assert ShortLink.objects.get(disabled=False).code == "blog"


def test_the_docs_list_every_operation_of_the_openapi_description(client, settings):
    paths = client.get("/api/v1/shortener/openapi.json").json()["paths"]
    docs = (settings.BASE_DIR / "docs/shortener.md").read_text()
    operations = [f"{verb.upper()} {path.removeprefix('/api/v1/shortener')}" for path in paths for verb in paths[path]]
    assert len(operations) == 8
    assert [operation for operation in operations if f"`{operation}`" not in docs] == []


def test_the_openapi_description_keeps_the_names_that_clients_are_generated_from(client):
    components = client.get("/api/v1/shortener/openapi.json").json()["components"]
    titles = {name: schema["title"] for name, schema in components["schemas"].items()}
    for name in ("Link", "Links", "LinksPage", "NewLink", "NewLinks", "Changes", "Stats", "Day", "Referrer", "Errors"):
        assert titles[name] == name
    assert list(components["securitySchemes"]) == ["KeyAuth"]
