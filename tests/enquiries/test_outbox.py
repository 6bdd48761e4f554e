"""Deliveries, against a real SMTP server and a real webhook."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connections
from django.utils import timezone
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from enquiries import channels, outbox
from enquiries.models import Allowance, Delivery, Enquiry
from tests.enquiries.helpers import PAGE, post, send_all, states
from tests.pages.helpers import ACME, HOSTILE, edit

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]


def command(*arguments):
    call_command("send_enquiries", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_it_arrives_once_at_the_live_address_and_at_the_webhook(acme, smtp, webhook):
    post(phone="555-0199")
    edit(acme, enquiry_email="new@acme.example")
    assert "made: 2." in command()
    assert send_all() == []
    [mail], [event] = smtp.mails, webhook.events
    assert smtp.envelopes[0].rcpt_tos == ["new@acme.example"]
    assert (mail["Subject"], mail["Reply-To"]) == ("Enquiry from Ann Lee", "ann@visitor.example")
    assert all(part in mail.get_content() for part in ("My tap drips.", "555-0199", ACME))
    enquiry = Enquiry.objects.get()
    assert event == {
        "type": "enquiry.received",
        "timestamp": enquiry.received_at.isoformat(),
        "data": {
            "id": webhook.requests[0][1]["webhook-id"],
            "customer": {"id": "acme", "name": "Acme Plumbing", "domain": "acme.example"},
            "page": PAGE,
            "url": ACME,
            "name": "Ann Lee",
            "email": "ann@visitor.example",
            "phone": "555-0199",
            "message": "My tap drips.",
        },
    }


@pytest.mark.parametrize(
    "name",
    [
        "Ann\r\nBcc: bob@other.example",
        "Ann\u2028Bcc: bob@other.example\x85\x0b",
        "=?utf-8?q?Ann=0D=0ABcc:_bob@other.example?=",
        "寿司 " * 30,
        HOSTILE,
    ],
)
def test_a_name_stays_text_in_the_subject_and_a_message_in_the_body(acme, smtp, name):
    message = f"{HOSTILE}\n.\nRCPT TO:<bob@other.example>\n" + "é" * 3000
    post(name=name, message=message)
    assert send_all() == [True]
    [mail] = smtp.mails
    assert smtp.envelopes[0].rcpt_tos == ["office@acme.example"]
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert mail["Subject"].split() == f"Enquiry from {name}".replace("=?", "= ?").split()
    assert mail.get_content().replace("\r\n", "\n").rstrip().endswith(message)


def test_a_channel_that_is_down_is_tried_again_alone_with_the_same_id(acme, smtp, webhook):
    post()
    webhook.status = 500
    assert send_all() == [True, False]
    assert list(outbox.send_due("webhook")) == []  # It is not due yet.
    webhook.stop()
    assert send_all() == [False]
    problem = Delivery.objects.get(channel="webhook").problem
    assert "refused" in problem
    assert "private-path" not in problem
    webhook.status = 200
    webhook.start()
    assert send_all() == [True]
    assert (len(smtp.mails), len(webhook.events), len({event["data"]["id"] for event in webhook.events})) == (1, 2, 1)


def test_pauses_grow_to_ten_minutes_and_end_after_three_days(acme, smtp):
    post()
    smtp.stop()
    for waited, pause in (0, 5), (120, 120), (86_400, 600):
        before = timezone.now()
        Delivery.objects.update(queued_at=before - timedelta(seconds=waited))
        assert send_all() == [False]
        slack, due_at = timezone.now() - before, Delivery.objects.get(state="waiting").due_at
        assert timedelta(0) <= due_at - before - timedelta(seconds=pause) <= 2 * slack
    Delivery.objects.update(queued_at=timezone.now() - timedelta(days=3))
    send_all()
    assert states() == ["failed"]


@pytest.mark.parametrize(
    ("refusal", "status", "state"), [("451 Later", 307, "waiting"), ("550 No such mailbox", 410, "failed")]
)
def test_only_a_final_refusal_ends_the_attempts(acme, smtp, webhook, refusal, status, state):
    post()
    smtp.refusal, webhook.status = refusal, status
    with pytest.raises(CommandError, match="not made: 2"):
        command()
    assert (states(), len(webhook.requests)) == ([state, state], 1)
    assert refusal in Delivery.objects.get(channel="mail").problem


def test_a_customer_that_quits_meanwhile_is_not_mailed(acme, smtp):
    post()
    edit(acme, status="quit")
    assert (send_all(), states(), smtp.mails) == ([False], ["failed"], [])


def test_with_no_mail_server_it_waits_unless_a_webhook_takes_it(acme, settings, request):
    settings.EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
    post()
    assert send_all() == [False]
    assert "EMAIL_URL" in Delivery.objects.get(state="waiting").problem
    request.getfixturevalue("webhook")
    post(message="Another")
    assert [one.channel for one in Enquiry.objects.latest("pk").deliveries.all()] == ["webhook"]


def test_an_attempt_that_hangs_is_given_up(acme, webhook, monkeypatch):
    post()
    webhook.may_answer.clear()
    monkeypatch.setattr(outbox, "ATTEMPT_SECONDS", 0.05)
    assert list(outbox.send_due("webhook")) == [False]
    assert "took more than" in Delivery.objects.get(channel="webhook").problem


def test_the_claim_of_a_killed_sender_is_respected_until_it_runs_out(acme, smtp, monkeypatch):
    post()

    def die(delivery):
        raise SystemExit

    with monkeypatch.context() as dying:
        dying.setattr(outbox, "_attempt", die)
        with pytest.raises(SystemExit):
            send_all()
    outbox.resend(Enquiry.objects.all())
    assert send_all() == []
    Delivery.objects.update(claimed_until=timezone.now())
    assert (send_all(), len(smtp.mails)) == ([True], 1)


def test_a_fault_in_one_delivery_does_not_stop_the_next(acme, monkeypatch):
    post(message="0")
    post(message="1")
    monkeypatch.setitem(channels.SEND, "mail", lambda delivery: str(1 / int(delivery.enquiry.message)))
    assert sorted(send_all()) == [False, True]


@pytest.mark.django_db(databases="__all__", transaction=True)
def test_visitors_and_senders_at_once_store_and_send_each_enquiry_once(acme, smtp, settings):
    settings.ENQUIRIES_PER_ADDRESS, settings.ENQUIRIES_PER_CUSTOMER = 6, 4
    together = threading.Barrier(4)

    def visit_and_send(_):
        try:
            together.wait(60)
            statuses = [post(message=f"Number {number}").status_code for number in range(8)]
            together.wait(60)
            list(outbox.send_due("mail"))
            return statuses
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(visit_and_send, range(4))) == [[303] * 6 + [429] * 2] * 4
    assert (states(), len(smtp.mails)) == (["sent"] * 4 + ["held"] * 2, 4)


def test_after_a_restore_nothing_goes_out_until_staff_say_so(acme, smtp):
    post()
    assert "staff: 1." in command("--after-restore")
    assert (send_all(), Delivery.objects.get(state="failed").problem) == ([], outbox.RESTORED)
    outbox.resend(Enquiry.objects.all())
    assert send_all() == [True]


def test_old_enquiries_and_spent_hashes_are_deleted(acme, smtp, settings, monkeypatch):
    settings.ENQUIRY_RETENTION_DAYS = 30
    monkeypatch.setattr(outbox, "DELETED_AT_ONCE", 1)
    for days in (29, 30, 31):
        post(message=str(days))
        Enquiry.objects.filter(message=str(days)).update(received_at=timezone.now() - timedelta(days=days))
    Allowance.objects.update(ends_at=timezone.now())
    assert "deleted: 2." in command()
    assert (Enquiry.objects.get().message, Delivery.objects.count(), Allowance.objects.count()) == ("29", 1, 0)


def test_whatever_the_form_accepts_can_be_mailed_to_the_customer_alone(acme, smtp, settings):
    settings.ENQUIRIES_PER_ADDRESS = settings.ENQUIRIES_PER_CUSTOMER = 1000
    text = st.text(st.characters(codec="utf-8") | st.sampled_from('\r\n\0=?<>",;:@.'), max_size=40)

    @hypothesis_settings(max_examples=40)
    @given(name=text, email=st.emails() | text, message=text)
    def send(**values):
        assert post(phone="555-0199", **values).status_code in (303, 400)

    send()
    assert set(send_all()) == {True}
    assert {tuple(envelope.rcpt_tos) for envelope in smtp.envelopes} == {("office@acme.example",)}
    assert len({frozenset(mail.keys()) - {"Reply-To"} for mail in smtp.mails}) == 1
