"""The file of texts, through the command and through the admin's upload."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from directories.exporting import export_lines
from directories.importing import texts as planner
from directories.models import Change, Customer, Switches, Text
from tests.directories.test_admin import staff
from tests.directories.test_transfer import confirm, upload
from tests.factories import DirectoryFactory, LocalityFactory, TextFactory

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

HEADER = "site,keyword,locality,text\n"


def stored():
    return {str(text): text.text for text in Text.objects.all()}


def test_texts_are_added_changed_and_recorded(cast, load):
    rows = 'acme,Plumber,"austin, Texas","One\r\n\r\n  two "\nhttps://www.Bolt.example/,,buda,Two\n,,,Three\n'
    assert "texts: 3 added" in load(texts=HEADER + rows).out
    assert stored() == {
        "acme.example, plumber, Austin, TX": "One\n\n  two",
        "bolt.example, any keyword, Buda, TX": "Two",
        "any site, any keyword, any locality": "Three",
    }
    result = load(texts="Text,Town,Website\n[New](https://a.example),Buda TX,bolt\nThree\n")
    assert "texts: 0 added, 1 changed, 0 retired, 1 unchanged" in result.out
    text = Text.objects.get(site=cast.bolt)
    assert text.linked_hosts == "a.example"
    history = Change.objects.filter(kind="text", row_id=text.pk, customer_id=cast.bolt.pk).order_by("id")
    assert [(change.action, change.new["text"]) for change in history] == [("added", "Two"), ("changed", text.text)]


def test_a_text_may_name_what_arrives_in_the_same_import(load):
    load(
        customers="id,name,domain,city,state,keywords\n7,Elm,elm.example,Austin,TX,boiler repair\n",
        directories="id,name,domain,scope\ng,Guide,guide.example,national\n",
        texts=HEADER + '7,boiler repair,"Saint Louis, MO",One\nguide.example,,austin-tx,Two\n',
    )
    expected = {"elm.example, boiler repair, St. Louis, MO": "One", "guide.example, any keyword, Austin, TX": "Two"}
    assert stored() == expected
    moved = load(customers="id,name,domain\n7,Elm,oak.example\n", texts=HEADER + "elm.example,,,Three\n")
    assert "texts: 1 added" in moved.out
    assert "1 unchanged" in load(texts=HEADER + "elm.example,,,Three\n").out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("elm.example,,,x", "site: no customer or directory has the id or domain “elm.example”"),
        ("acme,,,x", "site: “acme” is the id of both a customer and a directory; write acme.example or twin.example"),
        (",plumber|roofer,,x", "keyword: no keyword is “plumber|roofer”; give each keyword a row of its own"),
        (",,Kyle,x", "locality: no locality has the name or id “Kyle”"),
        (",,Dallas,x", "locality: 2 localities are called “Dallas”; write one such as “Dallas, TX” or “Dallas, OR”"),
        ("bolt,,,", "text is empty"),
        ("bolt,,,![van](https://images.example/van.jpg)", "text: it would show nothing"),
        ("bolt,,,## ![van](https://images.example/van.jpg)", "text: it would show nothing"),
        ("bolt,,," + "x" * 10_001, "is longer than 10,000 characters"),
        ("crest.example,,,Another", "duplicate text for crest.example, any keyword, any locality, also in row 2"),
        ("bolt,,,We mend pipes, taps and drains", "put quotation marks around a value"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_named_and_nothing_is_written(cast, run_import, row, cause):
    DirectoryFactory(key="acme", domain="twin.example")
    LocalityFactory(name="Dallas", state="OR")
    result = run_import(texts=f"{HEADER}crest,,,Good\n{row}\n")
    assert cause in result.err.partition("texts.csv, row 3: ")[2]
    assert "nothing was written" in result.refusal
    assert not stored()


def test_what_will_not_work_as_written_warns(cast, load):
    warnings = load(texts=HEADER + "acme,plumbing guide,Buda,In {city}. ![a](b)\n").err
    assert "row 2: {city} is shown as it is" in warnings
    assert "row 2: images are left out" in warnings
    assert "row 2: no page takes this text" in warnings


def test_sync_deletes_what_is_missing_unless_a_refused_row_may_mean_it(cast, load):
    load(texts=HEADER + "acme,,,Kept\nbolt,,Buda,Misspelt\ncrest,,,Gone\n")
    load("--sync", keywords="phrase\nplumber\n")
    assert len(stored()) == 3
    result = load("--sync", "--skip-invalid", texts=HEADER + "acme,,,Kept\nbolt,,Budda,Misspelt\n")
    assert sorted(stored().values()) == ["Kept", "Misspelt"]
    assert "1 stored text(s) are kept" in result.err
    assert Change.objects.get(action="removed").old == {"site": "crest.example", "text": "Gone"}


def test_an_export_imports_as_no_change_and_holds_no_formula(cast, load):
    twin = LocalityFactory(name="Buda", slug="buda-tx-2")
    Customer.objects.filter(pk=cast.dune.pk).update(status="quit", domain="site-4.released.invalid")
    TextFactory(site=cast.acme, keyword=cast.plumber, locality=cast.austin, text='- "one",\n  - two')
    TextFactory(site=DirectoryFactory(key="acme", domain="twin.example"), locality=twin, text="=1+1")
    TextFactory(site=cast.dune, locality=cast.buda, text="'@home")
    TextFactory()
    export = "".join(export_lines("texts", Text.objects.all()))
    assert "'=1+1" in export
    assert "0 added, 0 changed, 0 retired, 4 unchanged" in load("--sync", texts=export).out


def test_too_many_texts_are_refused(cast, load, run_import, monkeypatch):
    monkeypatch.setattr(planner, "MAX_TEXTS", 2)
    assert "too many rows" in run_import(texts=HEADER + "acme,,,a\nbolt,,,b\ncrest,,,c\n").refusal
    load(texts=HEADER + "acme,,,a\nbolt,,,b\n")
    assert "holds at most" in run_import(texts=HEADER + "crest,,,c\n").refusal
    load("--sync", texts=HEADER + "crest,,,c\n")


def test_an_unknown_header_is_not_taken_to_mean_any_site(cast, load, run_import):
    file = "Firm,text\nacme,Ours\n"
    assert "headers that we do not know: Firm" in run_import(texts=file).refusal
    load("--map", "Firm=site", texts=file)
    assert stored() == {"acme.example, any keyword, any locality": "Ours"}


def test_an_upgraded_installation_reads_a_folders_texts_only_when_asked(cast, tmp_path):
    (tmp_path / "keywords.csv").write_text("phrase\nplumber\n")
    (tmp_path / "texts.csv").write_text("text\nThe alarm code is 1234\n")
    Switches(pk=1, read_new_columns=False).save()
    warnings = StringIO()
    call_command("import_catalog", tmp_path, stdout=StringIO(), stderr=warnings)
    assert "texts.csv is not read" in warnings.getvalue()
    assert not stored()
    call_command("import_catalog", tmp_path / "texts.csv", stdout=StringIO())
    assert len(stored()) == 1

    Switches(pk=1).save()
    (tmp_path / "texts.csv").write_text("sent,to,text\nMonday,Sam,Running late\n")
    with pytest.raises(CommandError, match="give it another name"):
        call_command("import_catalog", tmp_path)


def test_an_older_list_keeps_its_meaning_whatever_its_name(cast, load):
    assert "customers: 1 added" in load(texts="id,name,domain,city,state\n7,Elm,elm.example,Austin,TX\n").out
    load("--map", "Trade=keyword", customers="id,name,domain,Trade\n7,Elm,elm.example,plumber\n")
    assert [keyword.phrase for keyword in Customer.objects.get(key="7").keywords.all()] == ["plumber"]


def test_the_admin_previews_and_imports_texts(admin_client, cast):
    preview = upload(admin_client, HEADER + "acme,,,<b>Ours</b>\nelm,,,Theirs\n", model="text")
    assert preview.context["plan"].tallies() == [("texts", 1, 0, 0, 0, 1)]
    assert not stored()
    confirm(admin_client, preview)
    assert list(stored().values()) == ["<b>Ours</b>"]


def test_the_admin_asks_once_what_an_unknown_header_means(admin_client, cast):
    question = upload(admin_client, "site,Author,text\nacme,Sam,Ours\n", model="text")
    assert "If this says which pages a text is for" in question.text
    answer = {"column_0": "site", "column_1": "", "column_2": "text"}
    confirm(admin_client, admin_client.post(question.request["PATH_INFO"], answer, follow=True))
    assert list(stored().values()) == ["Ours"]


def test_deleting_by_file_needs_the_permission_to_delete(client, cast):
    TextFactory(site=cast.bolt)
    staff(client, "add_text", "change_text")
    preview = upload(client, HEADER + "acme,,,Ours\n", model="text", sync="on")
    assert "This file deletes texts, which you may not do" in confirm(client, preview).text
    assert Text.objects.get().site_id == cast.bolt.pk
