"""What an import adds, changes, retires and leaves alone."""

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from directories import edits, importing
from directories.history import Author, changes_since
from directories.models import (
    Branch,
    Category,
    Change,
    Customer,
    Directory,
    FormerDomain,
    FormerSlug,
    Keyword,
    Locality,
    OptOut,
    Site,
)

pytestmark = pytest.mark.django_db(databases="__all__")

LOCALITIES = "id,name,state,latitude,longitude,population\n"
DIRECTORIES = "id,name,domain,scope,latitude,longitude,radius_miles,categories\n"
CUSTOMERS = "id,name,domain,city,categories,keywords,service_miles,opt_out\n"
FILES = {
    "localities": LOCALITIES + "aus,Austin,TX,30.27,-97.74,950000\nbuda,Buda,TX,30.08,-97.84,",
    "keywords": "phrase,category,scope\nPlumber,Plumbing,\nplumbing guide,plumbing,NATIONAL",
    "directories": DIRECTORIES
    + "g,Guide,guide.example,local,30.27,-97.74,30,plumbing\nh,Home,home.example,national,,,,",
    "customers": CUSTOMERS + "a,Acme,acme.example,Austin,PLUMBING,plumber,10,inbound\nb,Bolt,bolt.example,Buda,,,,",
}
STAFF = Author("sam", "form")


def customers(*rows):
    """Each row is "id domain"."""
    return "id,name,domain,city\n" + "".join(f"{row.split()[0]},N,{row.split()[1]}.example,Austin\n" for row in rows)


def column(model, name):
    return dict(model.objects.values_list("key", name))


def former_domains():
    return dict(FormerDomain.objects.values_list("domain", "site__key"))


def writes(queries):
    return [
        query["sql"] for query in queries if any(verb in query["sql"][:30] for verb in ("INSERT", "UPDATE", "DELETE"))
    ]


def test_the_four_files_become_a_catalogue(load):
    result = load(**FILES)
    assert result.err == ""
    assert "customers: 2 added" in result.out
    acme = Customer.objects.get(key="a")
    branch = acme.branches.get()
    assert (branch.latitude, branch.service_miles, acme.opt_outs.get().direction) == (30.27, 10, "inbound")
    assert acme.categories.get() == acme.keywords.get().category == Directory.objects.get(key="g").categories.get()
    assert column(Customer, "branches__service_miles")["b"] == 25
    assert column(Keyword, "scope") == {"plumber": "local", "plumbing guide": "national"}
    assert column(Locality, "population") == {"aus": 950_000, "buda": 0}


@pytest.mark.parametrize("columns", ["", ",city", ",state", ",city,state"])
def test_a_zip_code_alone_gives_the_town_and_moves_it(load, columns):
    for zip_code, town in ("78701", ("Austin", "TX")), ("2139", ("Cambridge", "MA")), ("63101", ("St. Louis", "MO")):
        file = f"id,name,domain,zip{columns}\na,A,a.example,{zip_code}{',' * columns.count(',')}"
        assert load(customers=file).err == ""
        assert Branch.objects.values_list("city", "state", "placed_by").get() == (*town, "zip")
        assert "0 changed, 0 retired, 1 unchanged" in load(customers=file).out


def test_a_zip_code_never_replaces_a_town_of_another_name(load):
    load(customers="id,name,domain,zip,city,state\na,A,a.example,78701,Downtown,TX")
    load(customers="id,name,domain,zip\na,A,a.example,78664")
    assert Branch.objects.values_list("city", "zip").get() == ("Downtown", "78664")


def test_no_site_can_have_the_short_domain(run_import, settings):
    settings.SHORT_DOMAIN = "go.example"
    assert "row 2: domain: go.example serves short links" in run_import(customers=customers("a go")).err


def test_an_unchanged_import_writes_and_announces_nothing(load, announcements, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        load(**FILES)
        assert not announcements
    with django_capture_on_commit_callbacks(execute=True), CaptureQueriesContext(connection) as queries:
        load("--sync", **FILES)
    assert (writes(queries), len(announcements)) == ([], 1)


def test_a_dry_run_only_reads_so_it_uses_up_no_ids(load):
    with CaptureQueriesContext(connection) as queries:
        result = load("--dry-run", **FILES)
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "added customer Acme" in result.out
    assert "nothing was written" in result.out


def test_every_invalid_row_of_every_file_is_reported_and_nothing_is_written(run_import):
    bad = {
        "localities": "\nx,Nowhere,TX,,,many",
        "keywords": "\nroofer,,global\nPLUMBER,other,",
        "directories": "\nl,Local,local.example,local,30,-97,,",
        "customers": "\nc,Crest, Inc,crest.example,Austin,,,,both",
    }
    files = {name: FILES[name] + bad[name] for name in FILES}
    result = run_import(**files)
    for expected in [
        "localities.csv, row 4: latitude is empty; longitude is empty; population: “many”",
        "keywords.csv, row 2: duplicate phrase “Plumber”, also in row 5",
        "keywords.csv, row 4: scope: “global”",
        "directories.csv, row 4: a local directory needs radius_miles",
        "customers.csv, row 4: it has 9 cells",
    ]:
        assert expected in result.err
    assert result.refusal.startswith("6 invalid")
    assert not any(model.objects.exists() for model in (Site, Keyword, Locality, Change))
    assert run_import("--dry-run", **files).refusal
    assert not run_import("--skip-invalid", **files).refusal
    assert set(column(Site, "name")) == {"a", "b", "g", "h"}


def test_a_failure_while_writing_leaves_nothing(load, monkeypatch):
    monkeypatch.setattr(importing.apply, "_write_opt_outs", lambda sites: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        load(**FILES)
    assert not Locality.objects.exists()


def test_a_missing_column_leaves_stored_values_and_a_blank_cell_resets_them(load):
    load(**FILES)
    edits.set_field(Customer.objects.filter(key="a"), STAFF, "status", "quit")
    before = Customer.objects.values().get(key="a")
    load(
        customers="id,name,domain\na,Acme,acme.example",
        localities="id,name,state,lat,lng\naus,Austin,TX,30.27,-97.74",
        keywords="phrase\nPlumber",
    )
    acme = Customer.objects.get(key="a")
    assert Customer.objects.values().get(key="a") == before
    assert (acme.keywords.get().category.name, acme.categories.count(), acme.opt_outs.count()) == ("plumbing", 1, 1)
    assert column(Locality, "population")["aus"] == 950_000
    load(customers=CUSTOMERS + "a,Acme,acme.example,Austin,,,,")
    acme.refresh_from_db()
    assert (acme.keywords.count(), acme.categories.count(), acme.opt_outs.count()) == (0, 0, 0)
    assert acme.branches.get().service_miles == 25


def test_a_new_address_moves_a_customer_unless_its_coordinates_are_near_it(load):
    with_coordinates = "b,B,b.example,78701,30.27,-97.74\nc,C,c.example,78701,30.27,-97.74"
    load(customers="id,name,domain,zip,lat,lng\na,A,a.example,78701,,\n" + with_coordinates)
    result = load(customers="id,name,domain,zip\na,A,a.example,02139\nb,B,b.example,02139\nc,C,c.example,78702")
    assert column(Customer, "branches__latitude") == {"a": 42.3647, "b": 42.3647, "c": 30.27}
    assert "row 3: its coordinates were far from its new address, so they were dropped" in result.err


def test_a_blank_cell_lifts_only_the_opt_out_that_an_import_made(load):
    load(**FILES)
    edits.opt_out(Customer.objects.filter(key="a"), STAFF, "inbound", timezone.localdate())
    load(customers=CUSTOMERS + "a,Acme,acme.example,Austin,,,,")
    assert list(OptOut.objects.values_list("source", "direction")) == [("staff", "inbound")]


def test_sync_retires_what_is_missing_and_a_row_that_returns_revives(load):
    load(**FILES)
    halves = {name: "\n".join(text.splitlines()[:2]) for name, text in FILES.items()}
    load(**halves)
    assert set(column(Site, "status").values()) == {"active"}
    load("--sync", **halves)
    assert column(Site, "status") == {"a": "active", "b": "quit", "g": "active", "h": "retired"}
    assert column(Keyword, "status") == {"plumber": "active", "plumbing guide": "retired"}
    assert column(Locality, "active") == {"aus": True, "buda": False}
    load(**FILES)
    assert {*column(Site, "status").values(), *column(Keyword, "status").values()} == {"active"}
    assert all(column(Locality, "active").values())


def test_sync_leaves_the_tables_that_were_not_given_and_an_import_never_unpauses(load):
    load(**FILES)
    load("--sync", customers=FILES["customers"])
    assert not Change.objects.filter(action="retired")
    for model in Directory, Keyword:
        edits.set_field(model.objects.all(), STAFF, "status", "paused")
    load("--sync", **FILES)
    assert {*column(Directory, "status").values(), *column(Keyword, "status").values()} == {"paused"}


@pytest.mark.parametrize("row", ["a,Acme,no domain,Austin,", ",Acme,,Austin,", "a,Acme, Inc,acme.example,Austin,x"])
def test_a_skipped_row_is_not_missing(load, row):
    header = "id,name,domain,city,keywords\n"
    load(customers=header + "a,Acme,acme.example,Austin,plumber\nb,Bolt,bolt.example,Austin,roofer")
    load("--sync", "--skip-invalid", customers=header + row)
    assert column(Customer, "status") == {"a": "active", "b": "quit"}
    assert column(Keyword, "status") == {"plumber": "active", "roofer": "retired"}


@pytest.mark.parametrize("row", ["Acme, Inc,acme.example,Austin", "New, Name,https://www.acme.example/,Austin"])
def test_a_skipped_row_without_an_id_is_not_missing_either(load, row):
    load(customers='name,domain,city\n"Acme, Inc",acme.example,Austin')
    load("--sync", "--skip-invalid", customers=f"name,domain,city\n{row}")
    assert Customer.objects.get().status == "active"


def test_sites_can_swap_domains(load):
    load(customers=customers("a one", "b two"))
    load(customers=customers("a two", "b one"))
    assert (column(Site, "domain"), former_domains()) == ({"a": "two.example", "b": "one.example"}, {})


def test_a_former_domain_is_kept_until_a_site_takes_it(load):
    for domain in "one", "two", "three", "two":
        load(customers=customers(f"a {domain}"))
    assert former_domains() == {"one.example": "a", "three.example": "a"}
    load(directories="id,name,domain,scope\nd,D,one.example,national")
    assert former_domains() == {"three.example": "a"}


def test_a_refused_row_keeps_its_domain_from_those_who_counted_on_it(load):
    load(**FILES)
    result = load("--skip-invalid", customers=customers("c bolt", "b acme", "a guide"))
    assert "row 4: domain guide.example belongs to the directory “Guide” (id g)" in result.err
    assert column(Customer, "domain") == {"a": "acme.example", "b": "bolt.example"}


def test_of_rows_that_share_a_domain_its_holder_keeps_it(load):
    load("--skip-invalid", customers=customers("c one", "b one"))
    load("--skip-invalid", customers=customers("a one", "b one"))
    assert column(Customer, "domain") == {"b": "one.example"}


def test_a_departed_site_gives_up_its_domain(load, run_import):
    load(customers=customers("a one"))
    assert "belongs to the customer" in run_import(customers=customers("b one")).err
    load("--sync", customers=customers("b one"))
    assert Customer.objects.get(domain="one.example").key == "b"
    load(customers=customers("a two"))
    assert (column(Customer, "status"), former_domains()) == ({"a": "active", "b": "active"}, {})


def test_customers_without_ids_are_known_by_domain_and_can_be_given_ids_later(load):
    without = "Business Name,Website,Town\nAcme,https://acme.example,Austin"
    assert "1 row(s) have no id" in load(customers=without).err
    row_id = Customer.objects.get(key="acme.example").pk
    for file in customers("a acme"), without:
        load("--sync", customers=file)
        assert Customer.objects.values_list("pk", "key", "status").get() == (row_id, "a", "active")


def test_one_customer_list_is_enough(load):
    result = load(clients="name,url,city,keywords,category\nAcme,acme.example,Austin,Plumber|plumber,misc")
    assert Keyword.objects.values_list("slug", "scope", "category").get() == ("plumber", "local", None)
    assert "is not a listed keyword" not in result.err  # There is no list yet.
    assert "no keyword has the category “misc”" in result.err
    assert Locality.objects.filter(slug="austin-tx", active=True)

    later = load(clients="name,url,city,keywords,Cell\nBolt,bolt.example,Austin,plumbre,512-555-0100")
    assert "“plumbre” is not a listed keyword" in later.err
    assert 'not used: Cell; to read one, map it, as --map "HEADER=COLUMN" does' in later.err


def test_a_new_category_keeps_capitals_that_are_part_of_its_name(load):
    keywords = "phrase,category\nac repair,HVAC\nfurnace repair,hvac\npainter,Home Care"
    files = {"keywords": keywords, "directories": DIRECTORIES + "h,H,h.example,national,,,,eBikes|Hvac"}
    load(**files)
    assert set(Category.objects.values_list("name", flat=True)) == {"HVAC", "eBikes", "home care"}
    assert load(**files).out.count("0 added, 0 changed") == 2


def test_the_gazetteer_gives_way_to_a_localities_file_and_urls_stay(load):
    load(customers=customers("a one"))
    austin = Locality.objects.get(slug="austin-tx").pk
    rows = "aus,Austin,TX,30.27,-97.74,\n4931972,Buda,TX,30.08,-97.84,\nstl,St. Louis,MO,38.6,-90.2,"
    assert "replaces the built-in gazetteer" in load(localities=LOCALITIES + rows).err
    load(localities=LOCALITIES + "kyle,Kyle,TX,29.99,-97.88,")
    active = dict(Locality.objects.filter(active=True).values_list("key", "slug"))
    assert active == {"aus": "austin-tx", "4931972": "buda-tx", "stl": "st-louis-mo", "kyle": "kyle-tx"}
    assert (Locality.objects.get(key="aus").pk, FormerSlug.objects.count()) == (austin, 0)


def test_a_renamed_locality_leaves_a_slug_that_only_it_can_take_back(load):
    load(localities=LOCALITIES + "1,Buda,TX,30,-97,")
    load(localities=LOCALITIES + "1,Du Pre,TX,30,-97,\n2,Buda,TX,31,-97,")
    assert (column(Locality, "slug"), FormerSlug.objects.get().slug) == (
        {"1": "du-pre-tx", "2": "buda-tx-2"},
        "buda-tx",
    )
    load(localities=LOCALITIES + "1,Buda,TX,30,-97,")
    assert (column(Locality, "slug")["1"], FormerSlug.objects.get().slug) == ("buda-tx", "du-pre-tx")


def test_history_has_who_when_and_the_old_values(load):
    load(**FILES)
    moment = timezone.now()
    load(customers=CUSTOMERS + "a,Acme,new.example,Austin,plumbing,,10,both")
    change = changes_since(moment).get()
    assert (change.source, change.row_id) == ("import of customers.csv", Customer.objects.get(key="a").pk)
    assert change.user.endswith("command line)")
    assert change.old == {"domain": "acme.example", "keywords": ["plumber"], "opt_out": "inbound"}
    assert change.new == {"domain": "new.example", "keywords": [], "opt_out": "both"}


def test_files_are_recognised_by_their_columns_when_their_names_say_nothing(load, run_import):
    load(**dict(zip("wxyz", FILES.values(), strict=True)))
    assert [model.objects.count() for model in (Locality, Keyword, Directory, Customer)] == [2, 2, 2, 2]
    assert "no column “domain”" in run_import(x="id,name,state,lat,lng,keywords\n1,Acme,TX,30,-97,k").refusal


def test_two_files_of_one_table_are_one_list(load, run_import):
    load("--sync", east=customers("a one"), west=customers("b two"))
    assert set(column(Customer, "status").values()) == {"active"}
    assert "also in row 2 of east.csv" in run_import(east=customers("a one"), west=customers("a two")).err


def test_paths_that_cannot_be_imported(tmp_path):
    with pytest.raises(CommandError, match=r"nope\.csv: No such file"):
        call_command("import_catalog", tmp_path / "nope.csv")
    with pytest.raises(CommandError, match="holds none of"):
        call_command("import_catalog", tmp_path)
    (tmp_path / "keywords.csv").touch()
    (tmp_path / "Keywords.xlsx").touch()
    with pytest.raises(CommandError, match="one table in two files"):
        call_command("import_catalog", tmp_path)


def test_an_import_that_would_outgrow_page_ids_is_refused(run_import, monkeypatch):
    monkeypatch.setattr(importing, "KEYWORD_IDS", 2)
    assert "fewer than 2 keywords" in run_import(keywords=FILES["keywords"]).refusal


@pytest.mark.slow
def test_the_real_brewery_list(shared, capsys):
    call_command("import_catalog", shared / "data" / "breweries", "--skip-invalid")
    skipped = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Skipped")]
    causes = ["domain is empty", "duplicate domain", "own domain", "is not a domain", "look swapped"]
    assert all(any(cause in line for cause in causes) for line in skipped)
    assert (Customer.objects.count(), len(skipped)) == (6528, 8224 - 6528)
    assert Locality.objects.count() > 15_000
