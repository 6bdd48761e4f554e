"""What is a repeat and what is not, where test_every_form.py does not reach."""

import multiprocessing
import re
import time
from datetime import timedelta

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone

from apis.models import ApiKey
from common import repeats
from common.models import Submission
from directories import edits
from directories.models import Keyword, OptOut
from shortener.models import ShortLink

from .tabs import messages_after, open_tab, texts

pytestmark = pytest.mark.django_db(databases="__all__")


@pytest.fixture
def opt_out(staff, cast):
    return open_tab(staff, f"/admin/directories/optout/add/?customer={cast.acme.pk}&direction=both")


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_two_processes_at_once_have_one_effect_and_one_answer(opt_out, monkeypatch):
    save, forking = edits.save, multiprocessing.get_context("fork")
    monkeypatch.setattr(edits, "save", lambda *arguments: (time.sleep(0.3), save(*arguments)))
    start, answers = forking.Barrier(2), forking.Queue()

    def send():
        start.wait()
        answers.put(messages_after(opt_out.client, opt_out.send()))
        connections.close_all()

    connections.close_all()
    processes = [forking.Process(target=send, daemon=True) for _ in range(2)]
    for process in processes:
        process.start()
    first, second = sorted((answers.get(timeout=60) for _ in processes), key=len)
    for process in processes:
        process.join()
    assert OptOut.objects.count() == 1
    assert "was added successfully" in first[0]
    assert second == [*first, repeats.REPEATED]


def test_a_message_that_is_still_waiting_is_shown_once_with_its_link(staff, opt_out):
    opt_out.send()
    page = staff.get(opt_out.send()["Location"])
    assert len(texts(page, "messagelist")) == 2
    assert re.search(r"“<a href=.*was added successfully", staff.get(opt_out.send()["Location"]).text)


def test_a_corrected_or_edited_form_is_no_repeat_nor_is_a_new_page(staff, opt_out):
    assert [opt_out.send(ends_on="soon").status_code for _ in range(2)] == [200, 200]
    opt_out.send(reason="first")
    opt_out.send(reason="second")
    open_tab(staff, opt_out.url).send(reason="second")
    assert OptOut.objects.count() == 3


def test_an_action_may_be_undone_and_done_again_from_one_page(staff, cast):
    tab = open_tab(staff, "/admin/directories/keyword/")
    for action in ("pause", "activate", "pause"):
        tab.send(action=action, _selected_action=cast.roofer.pk)
    assert Keyword.objects.get(phrase="roofer").status == "paused"


def test_another_file_of_the_same_name_is_no_repeat(staff):
    tab = open_tab(staff, "/admin/shortener/shortlink/import/")
    for code in (b"a", b"b"):
        tab.send(file=b"keyword,url\n%s,a.example\n" % code)
    assert ShortLink.objects.count() == 2


def test_a_pop_up_saves_once_and_closes_both_times(staff):
    tab = open_tab(staff, "/admin/auth/group/add/?_popup=1")
    first, second = tab.send(name="Colleagues"), tab.send(name="Colleagues")
    assert "data-popup-response" in first.text
    assert second.text == first.text


def test_a_request_that_crashed_may_be_sent_again(opt_out, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(edits, "save", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            opt_out.send()
    opt_out.send()
    assert OptOut.objects.count() == 1


def test_a_repeat_of_a_request_that_never_finished_says_so(staff, opt_out, monkeypatch):
    opt_out.send()
    Submission.objects.update(answer="")  # As a killed server leaves it.
    monkeypatch.setattr(repeats, "PATIENCE_SECONDS", 0)
    assert repeats.UNFINISHED in messages_after(staff, opt_out.send())
    assert OptOut.objects.count() == 1


def test_old_receipts_are_deleted(opt_out):
    for hours in (23, 25):
        Submission.objects.create(digest=hours, page=hours, sent_at=timezone.now() - timedelta(hours=hours))
    opt_out.send()
    assert list(Submission.objects.filter(pk__in=["23", "25"]).values_list("pk", flat=True)) == ["23"]


def test_a_key_s_secret_is_in_no_receipt_session_or_cookie(staff):
    tab = open_tab(staff, "/admin/apis/apikey/add/")
    address = tab.send(name="CRM")["Location"]
    secret = re.search(r'value="(ll_[^"]+)"', staff.get(address).text)[1]
    assert secret not in staff.get(tab.send(name="CRM")["Location"]).text
    kept = [*Submission.objects.values(), *ApiKey.objects.values(), dict(staff.session), staff.cookies]
    assert secret not in str(kept)


def test_the_public_form_acts_once_for_a_browser_and_each_time_for_a_program(settings):
    settings.SHORTENER_PUBLIC = True
    tab, typed = open_tab(Client(enforce_csrf_checks=True), "/shorten/"), {"url": "a.example", "max_visits": "1"}
    assert tab.send(**typed)["Location"] == tab.send(**typed)["Location"]
    assert ShortLink.objects.count() == 1
    assert [tab.send(**typed, page_token=[]).status_code for _ in range(2)] == [200, 200]
    assert ShortLink.objects.count() == 3
    assert "a.example" not in tab.client.get("/shorten/", {"made": ShortLink.objects.first().code}).text
