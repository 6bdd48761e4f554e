from urllib.parse import quote

import pytest

from directories import holds
from directories.models import Branch, Change, Customer, OptOut, Switches
from tests.links.admin.helpers import save
from tests.pages.helpers import ACME, GUIDE, api_urls

from .conftest import ELM, Caller, refused

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

NEW_ROWS = {
    "customers/elm": ELM | {"x_licence": "M-1", "phone": "512-555-0100", "categories": ["Plumbing"]},
    "customers/acme/branches/north": {
        "address": "5 Oak St",
        "city": "Round Rock",
        "state": "TX",
        "localities": ["Buda"],
    },
    "directories/elm": {"name": "Elm Guide", "domain": "guide.example", "scope": "national"},
    "keywords/A/C repair": {"category": "cooling"},
    "texts/acme/plumber/buda": {"text": "We mend taps in {locality}."},
    "texts/-/-/-": {"text": "Call today."},
}


def test_a_put_adds_a_row_and_neither_repeating_it_nor_sending_its_answer_back_changes_anything(api, cast):
    for path, document in NEW_ROWS.items():
        assert refused(api("GET", path)) == refused(api("PATCH", path, document)) == (404, [None]), path
        created = api("PUT", path, document)
        assert created.status_code == 201, created.text
        changes, stored = Change.objects.count(), api("GET", path)
        assert stored["ETag"] == created["ETag"]
        for method, again in [("PUT", document), ("PUT", created.json()), ("PUT", stored.json()), ("PATCH", {})]:
            answer = api(method, path, again)
            assert (answer.status_code, answer["ETag"]) == (200, stored["ETag"]), answer.text
        assert Change.objects.count() == changes
    assert set(Change.objects.values_list("user", "source")) == {("admin", f"API key “CRM” ({api.secret[:9]}…)")}
    assert api.ok("GET", "customers/elm")["phone"] == "+15125550100"
    assert api.ok("GET", "texts/acme.example/Plumber/Buda, TX") == {
        "site": "acme.example",
        "keyword": "plumber",
        "locality": "Buda, TX",
        "text": "We mend taps in {locality}.",
    }
    assert [api("DELETE", "texts/-/-/-").status_code for _ in range(2)] == [204, 404]


def test_a_put_empties_what_it_leaves_out_but_undoes_no_withdrawal_and_a_patch_empties_nothing(api, cast):
    private = {"status": "quit", "opt_out": "both", "hide_address": True, "noindex": True}
    whole = api.ok("PUT", "customers/elm", ELM | private | {"about": "Since 1950.", "x_licence": "M-1", "weight": 2})
    assert api.ok("PATCH", "customers/elm", {"name": "Elm"}) == whole | {"name": "Elm"}
    replaced = api.ok("PUT", "customers/elm", ELM)
    del whole["x_licence"]
    assert replaced == whole | {"about": "", "weight": 1}


def test_a_row_may_have_the_files_other_headers_a_number_for_its_id_and_null_for_what_it_lacks(api, cast):
    Switches.objects.update_or_create(pk=1, defaults={"read_new_columns": False})  # That is about files alone.
    lacking = dict.fromkeys(["phone", "photos", "weight", "service_miles", "latitude", "x_licence"])
    elm = {"id": 17, "company": "Elm", "website": "https://www.elm.example/us", "postal_code": "78701"} | lacking
    north = {"customer_id": 17, "branch_id": 2, "town": "Buda", "state": "TX", "website": None}
    api.ok("POST", "batch", {"customers": [elm], "branches": [north]})
    branches = [(row["id"], row["zip"], row["domain"]) for row in api.listed("customers/17/branches")]
    assert branches == [("17", "78701", elm["website"]), ("2", "", "")]
    api.ok("PATCH", "customers/acme", {"phone_number": "512-555-0100", "x_licence": "M-1"})
    emptied = api.ok("PATCH", "customers/acme", {"phone": None, "x_licence": None})
    assert (emptied["phone"], "x_licence" in emptied) == ("", False)
    for moment in "2999-01-01T10:00:00+01:00", "2999-01-01 10:00:00.5+01:00", "2999-01-01 10:00":
        assert api.ok("GET", f"customers?changed_since={moment}")["customers"] == []


def test_hiding_a_chains_address_hides_every_branchs(api, cast):
    api.ok("PUT", "customers/acme/branches/north", {"city": "Buda", "state": "TX"})
    assert "warnings" not in api.ok("PATCH", "customers/acme", {"hide_address": True})
    api.ok("PATCH", "customers/acme", {"hide_address": False})
    assert [branch["hide_address"] for branch in api.listed("customers/acme/branches")] == [True, True]


def test_an_added_opt_out_outlives_the_same_one_in_a_file(api, cast, load):
    file = "id,name,domain,opt_out\nacme,Acme Plumbing,acme.example,"
    load(customers=file + "both")
    for _ in range(2):
        api.ok("PATCH", "customers/acme/opt-outs", {"opt_outs": [{"direction": "both"}]})
    load(customers=file)
    assert [row["direction"] for row in api.ok("GET", "customers/acme/opt-outs")["opt_outs"]] == ["both"]


def test_a_held_row_stays_held_when_it_is_sent_back_and_is_withdrawn_only_by_its_status(api, cast):
    north = "customers/bolt/branches/north"
    api.ok("PUT", north, {"city": "Buda", "state": "TX"})
    missing = {"went_missing": True, "withdrawal_held": True}
    Customer.objects.filter(key="acme").update(status="quit", **missing)
    Branch.objects.filter(key="north").update(status="closed", **missing)
    changes = Change.objects.count()
    for path in "customers/acme", "customers/acme/branches/acme", "customers/bolt", north:
        api.ok("PUT", path, api.ok("GET", path))
    assert Change.objects.count() == changes
    for path in "customers/acme", north:
        assert api.ok("PUT", path, api.ok("GET", path) | {"phone": "512-555-0100"})["status"] == "held"
    assert holds.in_force() == holds.Held(customers=1, branches=1)
    assert api.ok("PATCH", "customers/acme", {"status": "quit"})["status"] == "quit"
    assert api.ok("PATCH", north, {"status": "closed"})["status"] == "closed"
    assert not holds.in_force()


def test_a_write_happens_only_if_its_conditions_hold(api, cast):
    assert refused(api("PUT", "customers/elm", ELM, if_match="*")) == (412, [None])
    first = api("PUT", "customers/elm", ELM, if_none_match="*")["ETag"]
    assert api("PUT", "customers/elm", ELM | {"name": "Twin"}, if_none_match="*").status_code == 412
    assert api("GET", "customers/elm", if_none_match=first).status_code == 304
    second = api("PATCH", "customers/elm", {"name": "Second"}, if_match=f'"other", W/{first}')["ETag"]
    for stale in first, second.strip('"'), "":
        assert api("PATCH", "customers/elm", {"name": "Lost"}, if_match=stale).status_code == 412
    save(Customer.objects.get(key="elm"), name="By staff")
    assert api("PUT", "customers/elm", ELM, if_match=second).status_code == 412
    assert api("GET", "customers/elm", if_none_match=second).json()["name"] == "By staff"

    none = api("GET", "customers/elm/opt-outs")["ETag"]
    api.ok("PATCH", "customers/elm/opt-outs", {"opt_outs": [{}]}, if_match=none)
    assert api("PUT", "customers/elm/opt-outs", {"opt_outs": []}, if_match=none).status_code == 412
    assert OptOut.objects.count() == 1


@pytest.mark.slow
def test_any_id_is_reachable(api, cast):
    for number, key in enumerate(["a/b", "/a//b", "a.b.json", "a b", "Müller/東京", "50%2F?#", "branches"]):
        path = f"customers/{quote(key, safe='')}"
        api.ok("PUT", path, ELM | {"domain": f"elm{number}.example"})
        assert api.ok("GET", path)["id"] == key
        assert api.ok("GET", f"{path}/opt-outs") == {"opt_outs": []}
        branch = api.ok("PUT", f"{path}/branches/2%2F{quote(key, safe='')}", {"city": "Buda", "state": "TX"})
        assert (branch["customer"], branch["id"]) == (key, f"2/{key}")
    for number, key in enumerate(["..", "a/b/", "acme/opt-outs", "acme/branches/north"]):  # No path can say these.
        api.ok("POST", "batch", {"customers": [ELM | {"id": key, "domain": f"odd{number}.example"}]})
        assert [customer["id"] for customer in api.listed("customers", id=key)] == [key]


def test_paging_misses_and_repeats_nothing_while_rows_are_written(api, cast):
    first = api.ok("GET", "customers?limit=2")
    for key in "aaa", "zzz":
        api.ok("PUT", f"customers/{key}", ELM | {"domain": f"{key}.example"})
    api.ok("PATCH", "customers/acme", {"name": "Zenith"})
    rest = api.listed("customers", limit=2, after=first["next"])
    assert [row["id"] for row in first["customers"] + rest] == ["acme", "bolt", "crest", "dune", "zzz"]
    for path in "directories", "keywords", "customers/acme/branches":
        assert api.listed(path, limit=1) == api.listed(path) != []


@pytest.mark.slow
def test_changed_since_notices_a_form_a_file_and_the_api(api, cast, load):
    def changed_by(change, path="customers", name="id"):
        since = api.ok("GET", path)["as_of"]
        assert api.listed(path, changed_since=since) == []
        change()
        return [row[name] for row in api.listed(path, changed_since=since)]

    north = "customers/dune/branches/north"
    assert changed_by(lambda: save(cast.acme, name="Acme")) == ["acme"]
    assert changed_by(lambda: save(cast.bolt.branches.get(), phone="+15125550100")) == ["bolt"]
    assert changed_by(lambda: load(customers="id,name,domain,opt_out\ncrest,Crest Roofing,crest.example,both")) == [
        "crest"
    ]
    assert changed_by(lambda: api.ok("PUT", "customers/crest/opt-outs", {"opt_outs": []})) == ["crest"]
    assert changed_by(lambda: api.ok("PUT", north, {"city": "Buda", "state": "TX"})) == ["dune"]
    assert changed_by(lambda: api.ok("PATCH", north, {"status": "closed"}), "customers/dune/branches") == ["north"]
    moved = "id,name,domain,address\nbolt,Bolt Plumbing,bolt.example,9 Elm St"
    assert changed_by(lambda: load(customers=moved), "customers/bolt/branches") == ["bolt"]
    assert changed_by(lambda: save(cast.local, status="paused"), "directories") == ["austin-guide"]
    assert changed_by(lambda: load(keywords="phrase,scope\nroofer,national"), "keywords", "phrase") == ["roofer"]
    assert changed_by(lambda: load(texts="site,text\nacme,Hello"), "texts", "text") == ["Hello"]
    api.ok("PATCH", "customers/acme", {"keywords": ["roofer"], "localities": ["Buda, TX"]})
    cast.roofer.refresh_from_db()
    assert changed_by(lambda: save(cast.roofer, phrase="roof mender")) == ["acme"]
    assert changed_by(lambda: save(cast.crest.categories.get(), name="roofs")) == ["crest"]
    assert changed_by(lambda: save(cast.buda, name="New Buda")) == ["acme"]


BAD_REQUESTS = [
    ("PUT", "customers/elm", {"domain": "elm.example", "zip": "78701"}, 422, ["name"]),
    ("PUT", "customers/elm", ELM | {"domain": "acme.example"}, 422, ["domain"]),
    ("PUT", "customers/elm", ELM | {"id": "oak"}, 422, ["id"]),
    ("PUT", "customers/" + "x" * 300, ELM, 422, ["id"]),
    ("PUT", "customers/a%00b", ELM, 422, ["id"]),
    ("PUT", "customers/elm?dry_run=true", ELM, 422, ["dry_run"]),
    ("PUT", "customers/nobody/branches/north", {"zip": "78701"}, 404, ["id"]),
    ("PATCH", "customers/acme", {"webiste": "a.example", "x_count": 1}, 422, ["webiste", "x_count"]),
    ("PATCH", "customers/acme", {"website": "a.example", "domain": "b.example"}, 422, [None]),
    ("PATCH", "customers/acme", {"status": "held"}, 422, ["status"]),
    ("PATCH", "customers/acme", {"name": None, "domain": None}, 422, ["domain", "name"]),
    ("PUT", "customers/elm/", ELM, 404, [None]),
    ("PATCH", "customers/acme", {"status": None, "hide_address": None}, 422, ["status", "hide_address"]),
    ("PATCH", "customers/acme", {"name": "A\0", "keywords": ["a", "\ud800"]}, 422, ["name", "keywords.1"]),
    ("PATCH", "customers/acme", {"keywords": "a|b", "zip": 2134}, 422, ["zip", "keywords"]),
    ("PATCH", "customers/acme", {"keywords": ["a|b"], "hours": "whenever"}, 422, ["hours", "keywords"]),
    ("PATCH", "customers/acme", {"weight": 10**12, "service_miles": 1e300}, 422, ["service_miles"]),
    ("PATCH", "customers/acme", f'{{"weight": {"9" * 5000}, "latitude": NaN}}', 422, ["latitude", "weight"]),
    ("PATCH", "customers/acme", {"about": "x" * 3_000_000}, 413, [None]),
    ("PATCH", "customers/acme", "{", 400, [None]),
    ("PATCH", "customers/acme", "[" * 100_000, 400, [None]),
    ("PATCH", "customers/acme", '"quit"', 422, [None]),
    ("PUT", "customers/acme/opt-outs", {}, 422, ["opt_outs"]),
    ("PUT", "customers/acme/opt-outs", {"opt_outs": [{"ends_on": 0}]}, 422, ["opt_outs.0.ends_on"]),
    ("PUT", "customers/acme/opt-outs", {"opt_outs": [{"directory": "nowhere"}]}, 422, ["directory"]),
    ("PUT", "texts/acme/-/-", {"text": " "}, 422, ["text"]),
    ("PUT", "texts/acme/-/-", {"site": "bolt", "text": "Hello"}, 422, ["site"]),
    ("PUT", "texts/acme/-/Atlantis", {"text": "Hello"}, 422, ["locality"]),
    ("GET", "customers?changed-since=2030-01-01", None, 422, ["changed-since"]),
    ("GET", "customers?changed_since=0001-01-01T00:00%2B10:00&after=%00", None, 422, ["after", "changed_since"]),
    ("GET", "customers?limit=1001", None, 422, ["limit"]),
    ("GET", "customer/acme", None, 404, [None]),
    ("GET", "", None, 404, [None]),
    ("DELETE", "customers/acme", None, 405, [None]),
    ("GET", f"builds/{10**30}", None, 404, [None]),
    ("POST", "builds", {"dry_run": True}, 422, ["dry_run"]),
    ("POST", "batch", {"customers": [ELM]}, 422, ["customers.0.id"]),
    ("POST", "batch", {"customers": [{}] * 500, "texts": [{}] * 501}, 422, [None]),
    ("POST", "batch", {"method": "PATCH", "customers": [{"id": "acme"}, {"id": "elm"}]}, 422, ["customers.1.id"]),
]


def test_a_bad_request_is_refused_by_field_and_writes_nothing(api, cast, launched):
    wrong = []
    for method, path, body, *expected in BAD_REQUESTS:
        response = api(method, path, body)
        if response.status_code < 400 or list(refused(response)) != expected:
            wrong.append(f"{method} {path[:60]}: {response.status_code} {response.text[:400]}")
    assert not wrong, "\n".join(wrong)
    assert (Change.objects.count(), launched) == (0, [])


def test_a_batch_is_all_or_none_and_a_dry_run_says_the_same(api, cast):
    batch = {
        "customers": [api.ok("GET", "customers/acme"), {"id": "elm", "name": "Elm", "domain": "elm.example"}],
        "branches": [{"customer": "elm", "id": town, "city": town, "state": "TX"} for town in ("Austin", "Buda")],
        "texts": [{"site": "elm", "text": "Hello"}],
    }
    wrong = batch | {"keywords": [{"phrase": "a|b"}], "texts": [*batch["texts"], {"site": "oak", "text": "Hello"}]}
    assert refused(api("POST", "batch", wrong)) == (422, ["keywords.0.phrase", "texts.1.site"])
    rehearsed = api.ok("POST", "batch", batch | {"dry_run": True})
    assert not Change.objects.exists()
    assert api.ok("POST", "batch", batch) == rehearsed | {"dry_run": False}
    assert [row["result"] for row in rehearsed["rows"]] == ["unchanged", *["created"] * 4]
    assert sorted(Branch.objects.filter(customer__key="elm").values_list("key", flat=True)) == ["Austin", "Buda"]
    assert {row["result"] for row in api.ok("POST", "batch", batch)["rows"]} == {"unchanged"}


def test_each_key_has_its_own_rate(api, admin_user, settings):
    settings.API_RATE = 2
    answers = [api("GET", path) for path in ("customers", "builds", "keywords")]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 0 < int(answers[-1]["Retry-After"]) <= 60
    assert Caller(admin_user)("GET", "customers").status_code == 200


@pytest.mark.slow
def test_an_opt_out_is_off_the_pages_when_it_is_answered(api, cast, build, django_capture_on_commit_callbacks):
    build()
    for method, path, body, is_linked in [
        ("PATCH", "customers/acme", {"opt_out": "inbound"}, False),
        ("PATCH", "customers/acme", {"opt_out": ""}, True),
        ("PUT", "customers/acme/opt-outs", {"opt_outs": [{"directory": "austin-guide", "reason": "Asked"}]}, False),
    ]:
        with django_capture_on_commit_callbacks(execute=True):
            api.ok(method, path, body)
        assert (ACME in api_urls(GUIDE)) == is_linked


@pytest.mark.slow
def test_rows_in_unusual_states_can_be_sent_back(api, cast, load):
    api.ok("PATCH", "customers/acme", {"status": "quit", "keywords": ["roofer"]})
    api.ok("PUT", "customers/elm", ELM | {"domain": "acme.example"})  # Acme loses its domain.
    api.ok("PATCH", "keywords/roofer", {"status": "retired"})
    api.ok("PATCH", "keywords/plumber", {"status": "paused"})
    api.ok("PATCH", "directories/austin-guide", {"status": "retired"})
    api.ok("PUT", "customers/oak", ELM | {"domain": "https://www.facebook.com/oak", "hosting": "listing"})
    api.ok("PUT", "texts/oak/-/-", {"text": "Hello"})
    api.ok("PUT", "customers/bolt/branches/north", {"name": "North", "zip": "78664", "status": "closed"})
    api.ok("PUT", "customers/bolt/opt-outs", {"opt_outs": [{"starts_on": "2020-01-01", "directory": "home-directory"}]})
    load(customers="id,name,domain,keywords,opt_out\ndune,Dune Plumbing,www.dune.example/dallas,tiler,both\n")
    paths = [f"customers/{row['id']}{part}" for row in api.listed("customers") for part in ("", "/opt-outs")]
    paths += [f"customers/{key}/branches/{key}" for key in ("acme", "bolt", "dune", "oak")]
    paths += ["customers/bolt/branches/north", "directories/austin-guide", "texts/oak/-/-"]
    paths += [f"keywords/{row['phrase']}" for row in api.listed("keywords")]
    last = Change.objects.latest("id").pk
    for path in paths:
        stored = api("GET", path)
        assert api("PUT", path, stored.json()).get("ETag") == stored["ETag"], path
        assert list(Change.objects.filter(pk__gt=last).values("old", "new")) == [], path
