import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from shortener import counts
from shortener.models import BlockedDomain, ShortLink

from .conftest import make

pytestmark = pytest.mark.django_db

LINKS = "/admin/shortener/shortlink/"


@pytest.fixture
def staff(client, ann):
    usual = Permission.objects.filter(content_type__app_label="shortener").exclude(codename__startswith="manage")
    ann.user_permissions.set(usual)
    client.force_login(ann)
    return client


def test_staff_reach_only_their_own_links_and_counts_unless_they_manage_all(staff, ann, bob):
    make(owner=ann, alias="anns")
    other = make(owner=bob, alias="bobs")
    staff.get("/s/bobs", headers={"referer": "https://private.example/"})
    counts.flush()

    def reached():
        return [
            "bobs" in staff.get(LINKS).text,
            "private.example" in staff.get(f"{LINKS}visits/").text,
            staff.get(f"{LINKS}{other.id}/change/").status_code == 200,
        ]

    assert "anns" in staff.get(LINKS).text
    assert reached() == [False] * 3
    ann.user_permissions.add(Permission.objects.get(codename="manage_all_shortlinks"))
    staff.get(LINKS)
    assert reached() == [True] * 3


def test_an_edit_is_checked_like_a_new_link_and_keeps_the_counts(staff, ann):
    link = make(owner=ann, alias="sale")
    page = f"{LINKS}{link.id}/change/"
    assert "Only http" in staff.post(page, {"url": "javascript:1"}).text
    staff.get("/s/sale")
    counts.flush()
    staff.post(page, {"url": " B.example "})
    assert staff.get("/s/sale")["Location"] == "https://b.example/"
    assert "1 visit\n" in staff.get(page).text


def test_a_link_to_a_domain_blocked_since_can_be_disabled_but_never_deleted(staff, ann):
    link = make(owner=ann, alias="sale")
    staff.post("/admin/shortener/blockeddomain/add/", {"domain": "https://A.example/page"})
    assert BlockedDomain.objects.get().domain == "a.example"
    staff.post(f"{LINKS}{link.id}/change/", {"url": link.url, "disabled": "on"})
    assert staff.get("/s/sale").status_code == 410
    assert staff.post(f"{LINKS}{link.id}/delete/", {"post": "yes"}).status_code == 403


def test_the_actions_and_the_state_filter(staff, ann):
    links = [make(f"a.example/{number}", ann, max_visits=number or None) for number in range(3)]
    staff.get(f"/s/{links[1].code}")
    staff.post(LINKS, {"action": "disable", "_selected_action": [links[2].id]})
    for state, expected in [("active", links[:1]), ("used_up", links[1:2]), ("disabled", links[2:]), ("expired", [])]:
        assert list(staff.get(LINKS, {"state": state}).context["cl"].result_list) == expected
    exported = staff.post(LINKS, {"action": "export", "_selected_action": [links[0].id]}).getvalue().decode()
    assert [line.split(",")[0] for line in exported.splitlines()] == ["\ufeffcode", links[0].code]


def test_the_search_takes_a_whole_short_link_or_address_as_pasted(staff, ann, bob, settings):
    settings.SHORT_DOMAIN = "go.example"
    link = make("https://faß.example/ü", ann, alias="sale")
    make(owner=ann, alias="sale-2")
    make(owner=bob, alias="bobs")
    for pasted in [
        "https://go.example/sale",
        " GO.example/sale+ ",
        "http://localhost:8000/s/sale?a=1",
        "faß.example/ü",
    ]:
        assert list(staff.get(LINKS, {"q": pasted}).context["cl"].result_list) == [link], pasted
    for pasted in ["https://go.example/bobs", "https://other.example/sale", "go.example/%00"]:
        assert not staff.get(LINKS, {"q": pasted}).context["cl"].result_list, pasted


def test_the_import_page(staff, ann):
    def upload(**options):
        file = SimpleUploadedFile("old.csv", b"keyword,url\na,a.example\nb,<b>")
        return staff.post(f"{LINKS}import/", {"file": file, **options}, follow=True).text

    assert "old.csv, row 3: That is not a web address" in upload()
    assert "1 added, 0 already there, 1 skipped." in upload(skip_invalid="on")
    assert ShortLink.objects.get().owner == ann
    ann.user_permissions.clear()
    assert staff.get(f"{LINKS}import/").status_code == staff.get(f"{LINKS}visits/").status_code == 403
