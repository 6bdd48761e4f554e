"""Reading the browser's export and BigQuery's table."""

import gzip
import zipfile

import pytest
from django.core.management import CommandError

from directories.models import Customer, Keyword, Locality
from results.models import SearchImport
from tests.links.admin.helpers import save as edit
from tests.pages.helpers import ACME, GUIDE, get

from .helpers import LANGUAGES, TABLE_HEADER, export_of, imported, searched, table_of, table_row, zipped

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("cast")]

PAGES = {ACME: (3, 10, 2), ACME.rstrip("/"): (1, 30, 10), GUIDE: (0, 1200, 10.38)}
STORED = {ACME: (4, 40, 8), GUIDE: (0, 1200, 10.38)}
MARCH = ["--from", "2025-03-01", "--to", "2025-03-31"]


def test_a_zip_is_read_by_its_shape_and_counts_once(save):
    path = save(export_of(PAGES, language="ja"))
    assert imported(path) == "Stored 4 clicks and 1,240 impressions for 2 pages, from 2025-03-01 to 2025-03-31.\n"
    assert "Replaced the totals of 2 sites for 2025-03-01 to 2025-03-31." in imported(path, path)
    assert searched() == searched(*MARCH) == STORED


@pytest.mark.slow
def test_every_language_and_wrapping_gives_the_same(save):
    files = export_of(PAGES)
    unzipped = [save(text, f"safari/{name}") for name, text in export_of(PAGES, language="de").items()]
    save(b"\0\5\x16\7", "safari/._Seiten.csv")
    weeks = "Date,Clicks,Impressions,CTR,Position\n2025-03-01 - 2025-03-15,1,1,1%,1\n2025-03-16 - 2025-03-31,1,1,1%,1"
    resaved = "My pages\r\n" + files["Pages.csv"].replace(",", ";").replace("10.38", "10,38").replace("1200", "1.200")
    ways = [[save(export_of(PAGES, language=language))] for language in LANGUAGES]
    ways += [[unzipped[0].parent], unzipped, [save(files | {"Chart.csv": weeks})], [save(files), *MARCH]]
    ways += [[save({f"x/{name}": text for name, text in files.items()} | {"__MACOSX/x/._Pages.csv": "\0"})]]
    ways += [[save(files["Pages.csv"]), *MARCH], [save(resaved.encode("utf-16"), "resaved.csv"), *MARCH]]
    for arguments in ways:
        assert "Stored 4 clicks and 1,240 impressions for 2 pages, from 2025-03-01 to 2025-03-31" in imported(
            *arguments
        )
        assert searched() == STORED

    assert "taken for all of web search" in imported(*ways[-1])
    assert "“Gwe” was taken to mean Web" in imported(save(files | {"Filters.csv": "a,b\nMath,Gwe\nDyddiad,3 mis"}))
    said = imported(save(export_of({f"https://acme.example/blog/{n}": (n, 1000, 1) for n in range(1000)})))
    assert "limit of 1,000 rows" in said
    assert "Left out 1,000 URLs with 499,500 clicks and 1,000,000 impressions" in said
    assert said.partition("The largest:\n")[2].splitlines() == [
        f"  https://acme.example/blog/{n} ({n} clicks and 1,000 impressions)" for n in range(999, 989, -1)
    ]


@pytest.mark.slow
def test_bad_input_names_its_cause_and_nothing_is_stored(save):
    files = export_of(PAGES)
    pages, filters, row = files["Pages.csv"], files["Filters.csv"], table_row("2025-03-01", ACME, 1, 2)
    understated = bytearray(zipped({"Pages.csv": "0" * 20_000_000}))
    size_at = understated.rindex(b"PK\1\2") + 24
    understated[size_at : size_at + 4] = (100).to_bytes(4, "little")
    faults = [
        (files | {"Filters.csv": f"{filters}\nDevice,Mobile"}, "Filters.csv: the export is filtered.*Device: Mobile"),
        (files | {"Filters.csv": filters.replace("Web", "Image")}, "row 2: the search type is “Image”"),
        (files | {"Pages.csv": f"Top pages,a,b,c,d,e,f,g,h\n{ACME},1,1,1,1,1%,1%,1,1"}, "turn Compare off"),
        (files | {"Pages.csv": f"Top pages,a,b,c,d\n{ACME},1,2,30,40"}, "row 2 has a count where the CTR belongs"),
        (files | {"Pages.csv": f"Top pages,Clicks,Impressions,CTR\n{ACME},1,1,1%"}, "report for search results"),
        (files | {"Pages.csv": f"Top pages,Impressions,Clicks,CTR,Position\n{ACME},9,1,1%,1"}, "Google's order"),
        (files | {"Pages.csv": pages.replace(",30,", ",many,")}, "Pages.csv: row 3, impressions: “many” is not"),
        (files | {"Pages.csv": pages.replace(",30,", ",-30,")}, "row 3, impressions: -30 is not between"),
        (files | {"Pages.csv": pages.replace("10.38", "nan")}, "row 4, position"),
        (files | {"Pages.csv": f"{pages}\nTotal,4,1240,1%,1"}, "row 5: “Total” is not a URL"),
        (files | {"Pages.csv": pages[:-12]}, "row 4 has 3 cells"),
        (files | {"Chart.csv": "Hour,a,b,c,d\n2025-03-01T10:00:00,1,1,1%,1"}, "Chart.csv: row 2 is an hour"),
        (files | {"Chart.csv": "Date,a,b,c,d\n2025-02-30,1,1,1%,1"}, "row 2: “2025-02-30” is not a date"),
        (files | {"More.csv": pages}, "both .* list pages"),
        (pages, "its period is unknown.*--from and --to"),
        ("", "no list of pages"),
        ({"sheet.xml": ""}, "Download CSV"),
        (zipped(files)[:-30], "damaged"),
        ({"Pages.csv": "0" * 20_000_000}, "over 10 MB"),
        ({f"{number}.csv": "" for number in range(101)}, "100 files"),
        (bytes(understated), "damaged"),
        (zipped(files, zipfile.ZIP_BZIP2), "unusual way"),
        (b"x" * 11_000_000, "over 10 MB"),
        (gzip.compress(b"x"), "Unpack it"),
        (table_of(row, row.replace("2025-03-01", "3/1/25")), r"\d.csv: row 3: “3/1/25” is not a date"),
        (table_of(row.replace("2025", "2925")), "row 2: 2925-03-01 is in the future"),
        (table_of(row, row[:-4]), "row 3 does not have the header's 9 cells"),
        (table_of(row.replace(",2,1,", ",2.5,1,")), "row 2, impressions"),
        (table_of(row, "x" * 2_000_000), "a line of over"),
        (TABLE_HEADER.replace(",url,", ","), "no column “url”.*searchdata_url_impression"),
    ]
    good = save(export_of(PAGES))
    for content, cause in faults:
        with pytest.raises(CommandError, match=f"{cause}.* Nothing was imported"):
            imported(good, save(content))
    for arguments, cause in [
        ([], "either"),
        ([good, "--api"], "either"),
        ([good.with_name("absent.zip")], "no file or folder"),
        ([good, *MARCH[:2]], "both --from and --to"),
        ([good, "--from", "2025-03-02", "--to", "2025-03-31"], "never split"),
        ([good, "--from", "2025-03-02", "--to", "2025-03-01"], "Swap"),
        ([good, "--from", "2025-03-02", "--to", "2925-03-01"], "future"),
    ]:
        with pytest.raises(CommandError, match=cause):
            imported(*arguments)
    assert (searched(), SearchImport.objects.count()) == ({}, 0)


@pytest.mark.slow
def test_bigquerys_keys_add_up_across_shards_and_not_across_exports_or_properties(save):
    first, second = table_row("2025-03-01", ACME, 1, 10, 2), table_row("2025-03-01", ACME, 2, 20, 5, query='"a,\nb"')
    later = table_row("2025-03-02", ACME, 4, 10, 4)
    images = table_row("2025-03-01", ACME, 50, 50, kind="IMAGE")
    shards = [
        save(table_of(*rows), f"shards/t-{n:012}.csv") for n, rows in enumerate([[first], [first], [second, images]])
    ]
    assert "Rows left out, by search type: image 1." in imported(shards[0].parent)
    assert searched() == {ACME: (4, 40, 3.5)}

    assert "added up, as shards" in imported(save(table_of(first)), save(table_of(second)))
    assert searched() == {ACME: (3, 30, 4)}

    of_prefix = table_row("2025-03-02", ACME, 4, 10, 4, site="https://acme.example/")
    imported(*shards, save(table_of(second, first, later, first)), save(table_of(of_prefix)))
    assert searched() == {ACME: (8, 50, 3.6)}
    assert "Stored 4 clicks" in imported(save(table_of(first, later)), "--from", "2025-03-02")


@pytest.mark.slow
def test_former_addresses_and_gone_pages_are_found_and_others_are_named(cast, build, save):
    build()
    edit(cast.acme, domain="acme-new.example")
    build(force=True)
    edit(Customer.objects.get(pk=cast.acme.pk), pages_url="https://acme-new.example/areas/")
    edit(Keyword.objects.get(pk=cast.plumber.pk), phrase="plumbers")
    edit(Locality.objects.get(pk=cast.austin.pk), slug="austin")
    edit(cast.crest, status="quit")
    edit(cast.roofer, status="retired")
    build(force=True)
    present, gone = "https://acme-new.example/areas/plumbers/austin/", "https://crest.example/roofer/austin/"
    assert get(gone).status_code == 410
    ours = [ACME, present, "http://WWW.acme.example/Plumber/austin-tx", f"{present}?utm_source=x", f"{present}#reviews"]
    ours += ["https://acme-new.example/plumber/austin-tx/", gone]
    others = ["https://acme-new.example/", "https://acme-new.example/about/", "https://other.example/", "https://[/"]
    said = imported(save(export_of(dict.fromkeys(ours + others, (1, 10, 2)))))
    assert searched() == {present: (6, 60, 2), gone: (1, 10, 2)}
    assert "Left out 4 URLs with 4 clicks and 40 impressions" in said
    assert all(f"  {url} (1 click and 10 impressions)" in said for url in others)

    imported(save(export_of({ACME: (11, 20, 2)})))  # The former domain's own property replaces only its own share.
    assert searched()[present] == (15, 60, 2)
