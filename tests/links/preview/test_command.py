"""`build_links --dry-run` with files: what it says, and what it refuses."""

import re

import pytest
from django.core.management import CommandError

from directories import edits
from directories.history import Author
from directories.models import Customer, Directory
from links.models import Build
from links.preview import dry_run as dry_run_module
from tests.links.admin.helpers import save
from tests.links.preview.helpers import dry_run, everything_stored, output_of
from tests.links.test_hold import KEYWORDS, TOWNS, listing

pytestmark = pytest.mark.django_db(databases="__all__")

HEADER = "id,name,domain,latitude,longitude,categories,status\n"
DUNE_QUITS = HEADER + "dune,Dune Plumbing,dune.example,32.78,-96.80,plumbing,quit\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="customers.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_it_names_who_loses_and_who_gains_with_a_link_of_each(cast, build, file, tmp_path):
    build()
    customers = file(DUNE_QUITS + "elm,=Elm,elm.example,30.27,-97.74,roofing,\n")
    said = output_of("build_links", "--dry-run", "--with", customers, "--changes", tmp_path / "out.csv")
    assert "customers: 1 added, 1 changed" in said
    assert "The guard would not stop this build." in said
    losers, gainers = said.split("Sites that gain")
    assert "Dune Plumbing (dune.example): links in -4, pages -4, links out -4" in losers
    assert re.search(r"loses https://home-directory.example/\S+ -> https://dune.example/", losers)
    assert "=Elm (elm.example): links in +" in gainers
    written = (tmp_path / "out.csv").read_text()
    assert written.startswith(
        "domain,name,pages_added,pages_removed,links_in_added,links_in_removed,links_out_added,links_out_removed\n"
    )
    assert "\nelm.example,'=Elm,3,0," in written


def test_only_the_sites_whose_digests_changed_are_planned(cast, build, file, monkeypatch):
    build()
    planned, compare = [], dry_run_module.compare
    monkeypatch.setattr(
        dry_run_module, "compare", lambda job, share: planned.extend(share.sites) or compare(job, share)
    )
    assert dry_run("--with", file(DUNE_QUITS.replace("quit", "")))["changes"] == []
    planned.clear()
    dry_run("--with", file(DUNE_QUITS))
    assert cast.dune.pk in planned
    assert not {cast.acme.pk, cast.bolt.pk, cast.crest.pk} & set(planned)


def test_the_copy_has_the_history_that_an_import_consults(cast, build, file):
    save(cast.local, status="paused")
    output_of("import_catalog", file("id,name,domain,scope\nother,Other,other.example,national\n", "a.csv"), "--sync")
    build()
    back = "id,name,domain,scope,latitude,longitude,radius_miles\n"
    back = file(back + "austin-guide,Austin Guide,austin-guide.example,local,30.27,-97.74,30\n", "directories.csv")
    assert dry_run("--with", back)["changes"] == []
    output_of("import_catalog", back)
    assert Directory.objects.get(key="austin-guide").status == "paused"


@pytest.mark.parametrize(
    ("flags", "refusal"),
    [
        (["--with", "FILE"], "need --dry-run"),
        (["--changes", "FILE"], "need --dry-run"),
        (["--sync"], "--sync says how to import files"),
        (["--dry-run", "--map", "a=name"], "--map says how to import files"),
        (["--dry-run", "--with", "FILE"], "1 invalid row"),
        (["--dry-run", "--with", "FILE", "--map", "Firm=name"], "has no header “Firm”"),
        (["--dry-run", "--with", "missing.csv"], "missing.csv"),
        (["--dry-run", "--changes", "no/such/folder.csv"], "in a folder that exists"),
        (["--dry-run", "--with", "FILE", "--changes", "FILE"], "would overwrite"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_built(file, flags, refusal):
    customers = str(file(HEADER + "x,X,no domain,30,-97,,\n"))
    with pytest.raises(CommandError, match=refusal):
        output_of("build_links", *(flag.replace("FILE", customers) for flag in flags))
    assert not Build.objects.exists()


@pytest.mark.slow
def test_it_foresees_the_guard_and_the_hold_and_mails_nobody(
    build, file, settings, mailoutbox, django_capture_on_commit_callbacks
):
    settings.ADMINS = [("", "ops@linkloom.example")]
    output_of("import_catalog", file(TOWNS, "localities.csv"), file(KEYWORDS, "keywords.csv"), file(listing(range(10))))
    build()
    stored = everything_stored()
    with django_capture_on_commit_callbacks(execute=True):
        cut_off = dry_run("--with", file(listing(range(7))), "--sync")
        forced = dry_run("--with", file(listing(range(7))), "--sync", "--force")
        quit = dry_run("--with", file(listing(range(10), quit=[0, 1, 2])))
        few = dry_run("--with", file(listing(range(9)) + "x,X,no domain,30,-97,,\n"), "--skip-invalid")
        with pytest.raises(CommandError, match="3 of the 10"):
            dry_run("--with", file(listing(range(7))), "--sync", "--max-retire", "10")
    assert [said["would_stop"] for said in (cut_off, forced, quit, few)] == [True, False, True, False]
    assert [said["held"]["customers"] for said in (cut_off, quit)] == [3, 0]
    assert "If this is imported, the withdrawal of 3 customers will be held" in cut_off["message"]
    assert "330 of the 1,100 published pages" in quit["message"]
    assert (few["import"]["applied"], [row["row"] for row in few["import"]["refused"]]) == (False, [11])
    assert everything_stored() == stored
    assert not mailoutbox

    edits.set_field(Customer.objects.filter(key="0"), Author("tester", "action"), "status", "quit")
    assert [site["id"] for site in dry_run()["changes"]] == ["0"]
