from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from shortener import writes
from shortener.errors import ImportRefused
from shortener.importing import COLUMNS, import_links
from shortener.models import ShortLink

from .conftest import make

pytestmark = pytest.mark.django_db

URL, MARCH = "https://a.example/x?y=%2f", datetime(2024, 3, 14, 9, 30, tzinfo=UTC)
EXPORTS = {
    "YOURLS table": f"keyword,url,title,timestamp,ip,clicks\naB3,{URL},Café,2024-03-14 09:30:00,192.0.2.1,1200",
    "Shlink": "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n"
    f"2024-03-14T10:30:00+01:00,s.example,aB3,https://s.example/aB3,{URL},Café,a|b,1200",
    "Bitly": "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n"
    f'https://s.example/aB3,,2024-03-14 09:30:00 +0000 UTC,Café,{URL},"1,200",Active',
    "older Bitly": f"Title,Bitlink,Long URL,Created,Clicks\nCafé,s.example/aB3,{URL},2024-03-14T09:30:00+0000,1200",
    "saved in Europe": f"Links\n\nKEYWORD;URL;Title;Timestamp;Clicks\r\n;;;;\r\naB3;{URL};Café;14.03.2024 09:30;1.200",
    "saved in the US": f"keyword\turl\ttitle\ttimestamp\tclicks\naB3\t{URL}\tCafé\t3/14/24 9:30 AM\t1200",
}


def load(text, encoding="utf-8", **options):
    return import_links(text.encode(encoding), "links.csv", None, **options)


def stored(*fields):
    return list(ShortLink.objects.order_by("id").values_list(*fields))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("source", EXPORTS)
def test_exports_keep_their_codes(source, encoding):
    assert load(EXPORTS[source], encoding).added == 1
    assert stored("code", "url", "title", "created_at", "visits") == [("aB3", URL, "Café", MARCH, 1200)]
    again = load(EXPORTS[source], encoding)
    assert (again.added, again.present) == (0, 1)


def test_the_yourls_plugin_s_export():
    load(f"source,target,hits\nab,{URL},1\nhttps://s.example/u/cd,{URL},NULL")
    assert stored("code", "visits") == [("ab", 1), ("u/cd", 0)]


@pytest.mark.parametrize(
    ("short_link", "code"),
    [
        ("https://old.example/blog/launch", "blog/launch"),
        ("old.example:8080/blog/launch/?from=mail#top", "blog/launch"),
        ("HTTP://old/s/caf%C3%A9", "s/café"),
        ("blog/launch", "blog/launch"),
        ("v1.2", "v1.2"),
        ("http://localhost:8000/s/blog/launch", "blog/launch"),
    ],
)
def test_a_whole_short_link_keeps_its_whole_path(short_link, code, client, settings):
    settings.SHORT_DOMAIN = "old.example"
    load(f"Short link,Destination URL\n{short_link},{URL}")
    assert stored("code") == [(code,)]
    assert client.get(f"/{code}", headers={"host": "old.example"})["Location"] == URL


@pytest.mark.parametrize(
    "short_link", ["https://old.example", "https://old.example/?a=1", "old.example/", "old.example"]
)
def test_a_short_link_with_no_path_is_refused(short_link):
    with pytest.raises(ImportRefused, match=r"row 2: .* has no code after its domain"):
        load(f"Short link,Destination URL\n{short_link},{URL}")


def test_kutt_s_table_arrives_with_banned_and_protected_links_disabled(settings):
    settings.TIME_ZONE = "America/Chicago"
    report = load(
        "id,address,description,banned,banned_by_id,password,expire_in,target,visit_count,created_at\n"
        f"1,open,Café,f,,,2024-03-14 09:30:00,{URL},12,2024-03-14 10:30:00+01\n"
        f"2,spam,,t,1,,,{URL},0,2024-03-14 09:30:00\n"
        f"3,secret,,0,,$2a$12$hash,NULL,{URL},0,2024-03-14 09:30:00\n"
        f"4,plain,,FALSE,,NULL,,{URL},0,2024-03-14 09:30:00"
    )
    assert stored("code", "title", "disabled", "expires_at", "visits", "created_at") == [
        ("open", "Café", False, MARCH, 12, MARCH),
        ("spam", "", True, None, 0, MARCH),
        ("secret", "", True, None, 0, MARCH),
        ("plain", "", False, None, 0, MARCH),
    ]
    assert "Links that arrive disabled, because they were banned or had a password: 2." in report.notes


def test_yourls_times_are_utc_and_others_are_local(settings):
    settings.TIME_ZONE = "America/Chicago"
    load(EXPORTS["YOURLS table"])
    load("code,url,address,created\nlocal,a.example,1 Main St,2024-03-14 04:30")
    assert stored("code", "created_at") == [("aB3", MARCH), ("local", MARCH)]


def test_the_first_release_s_export_imports_unchanged():
    load(
        "code,short_url,url,title,owner,created_at,expires_at,max_visits,state,visits,bot_visits\n"
        f"a/b,https://admin.example/s/a/b,{URL},,ann,2024-03-14T09:30:00+00:00,,,active,1,0\n"
        "dead,https://admin.example/s/dead,https://https//a.example/,,ann,2024-03-14T09:30:00+00:00,,,active,0,0"
    )
    assert stored("code", "url") == [("a/b", URL), ("dead", "https://https//a.example/")]


def test_a_bitly_link_keeps_its_custom_codes_too():
    load(f"Link,Custom Link,Destination URL,Engagements\ns.example/3abc,https://b.example/launch,{URL},5")
    assert stored("code", "visits") == [("3abc", 5), ("launch", 0)]


@pytest.mark.parametrize("code", ["007", "a-", "v1.2", "docs/intro", "café", "x" * 100])
def test_codes_that_other_shorteners_allow_work_everywhere(code, client, api, ann):
    import_links(f"code,url\n{code},{URL}".encode(), "links.csv", ann.pk)
    link = api("get", f"links/{code}").json()
    assert client.get(link["short_url"] + ").")["Location"] == URL
    assert client.get(link["qr_png"]).status_code == 200


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b,mailto:a@a.example,,,", "row 3: Only http"),
        ("b,,,,", "row 3: it has no URL"),
        (",b.example,,,", "row 3: it has no code"),
        ("1.00E+05,b.example,,,", "row 3: “1.00E\\+05” cannot be a code"),
        ("7,b.example,s.example/007,,", "row 3: the code “7” is not the ending"),
        ("a,b.example,,,", "row 3: row 2 gives the code “a” another URL"),
        ("taken,b.example,,,", "row 3: the code “taken” already leads somewhere else"),
        ("b,b.example,,01/02/2024,", "row 3: in created_at, “01/02/2024” could start with the day or the month"),
        ("b,b.example,,March 2024,", "row 3: in created_at, “March 2024” is not a date"),
        ("b,b.example,,,many", "row 3: in visits, “many” is not a whole number"),
        ("b,b.example/a,b,,,,x", "row 3: it has 7 cells"),
    ],
)
def test_one_invalid_row_stops_the_import_unless_it_is_skipped(rows, message):
    make(alias="taken")
    text = f"code,url,short_url,created,clicks\na,a.example,,,\n{rows}"
    with pytest.raises(ImportRefused, match=f"links.csv, {message}"):
        load(text)
    assert stored("code") == [("taken",)]
    assert str(load(text, skip_invalid=True)) == "1 added, 0 already there, 1 skipped."


def test_one_plain_date_settles_the_order_of_the_others():
    load("code,url,created\na,a.example,01/02/2024\nb,a.example,25/02/2024\nc,a.example,2024/02/03")
    assert [(moment.month, moment.day) for (moment,) in stored("created_at")] == [(2, 1), (2, 25), (2, 3)]


@pytest.mark.parametrize("text", ["14 Mar 2024 11:30 GMT+2", "1710408600", "45365.395833", "2024-03-14T09:30Z"])
def test_other_spellings_of_a_moment(text):
    load(f"code,url,created\na,a.example,{text}")
    assert stored("created_at") == [(MARCH,)]


def test_a_file_without_codes_is_refused():
    with pytest.raises(ImportRefused, match="no column of codes"):
        load("url,title\na.example,A")


def test_the_export_is_safe_in_a_spreadsheet_and_imports_as_it_was(tmp_path, ann):
    link = make(URL, ann, title='=HYPERLINK("x")', max_visits=3, expires_at=MARCH.replace(year=2099))
    writes.edit(link.id, disabled=True)
    load(EXPORTS["Shlink"].replace("aB3", "-a"))
    kept = ("code", "url", "title", "expires_at", "max_visits", "disabled", "visits")
    before = stored(*kept)
    call_command("export_short_links", stdout=(out := StringIO()))
    assert "'=HYPERLINK" in out.getvalue()
    (file := tmp_path / "links.csv").write_text(out.getvalue())
    ShortLink.objects.all().delete()
    call_command("import_short_links", file, "--dry-run")
    assert not stored("code")
    call_command("import_short_links", file, "--owner", "ann")
    assert stored(*kept) == before
    assert ann.short_links.count() == 2


@pytest.mark.parametrize(("arguments", "message"), [([], "No such file"), (["--owner", "x"], "no user “x”")])
def test_the_command_s_refusals(tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command("import_short_links", tmp_path / "absent.csv", *arguments)


@pytest.mark.slow
@given(st.sampled_from(list(COLUMNS)), st.text(max_size=20) | st.text("0123456789/.-:+ TZ%e", max_size=25))
def test_any_cell_is_imported_or_refused_with_its_row(column, cell):
    row = {"code": "a", "url": "a.example", column: '"' + cell.replace('"', '""') + '"'}
    try:
        outcome = load(f"{','.join(row)}\n{','.join(row.values())}", dry_run=True).added
    except ImportRefused as refusal:
        outcome = str(refusal).startswith("links.csv")
    assert outcome
