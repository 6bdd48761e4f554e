"""The form at /shorten/, its suggestions of customers, and QR codes."""

import secrets
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_http_methods, require_safe

from common.repeats import once

from . import access, customers, throttle, writes
from .addresses import QR_TYPES, qr_image, short_url
from .errors import FieldRefused, TooFast
from .forms import ShortenForm
from .models import ShortLink

# The form has a token of its own, because a program may well use one CSRF token to make many links that are alike.
PAGE_TOKEN = "page_token"
SUGGESTIONS = 10


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def shorten(request: HttpRequest) -> HttpResponseBase:
    """Show the form, and make a link from what is posted to it."""
    if not access.may_use_form(request.user):
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return render(
            request, "shortener/forbidden.html", {"may_list_links": access.may_list_links(request.user)}, status=403
        )
    if request.method == "POST":
        return once(_make_link, _page_token, waiting_room="shortener:form")(request)
    if outcome := _outcome_named(request.GET.get("made", "")):
        return _result_page(request, outcome)
    form = ShortenForm(initial={name: request.GET.get(name) for name in ("url", "customer", "tags")}, user=request.user)
    form.fields["url"].widget.attrs["autofocus"] = True
    return _form_page(request, form)


def _page_token(request: HttpRequest) -> str:
    return request.POST.get(PAGE_TOKEN, "")


def _make_link(request: HttpRequest) -> HttpResponse:
    """Make the link. A browser is redirected to the result, so that Reload and Back work. A program gets it at once."""
    form = ShortenForm(request.POST, user=request.user)
    if not form.is_valid():
        return _form_page(request, form, status=400)
    try:
        throttle.spend(request)
        outcome = writes.shorten(writes.Draft(**form.cleaned_data), request.user.pk)
    except FieldRefused as refusal:
        form.add_error(refusal.field, str(refusal))
        return _form_page(request, form, status=400)
    except TooFast as refusal:
        form.add_error(None, str(refusal))
        response = _form_page(request, form, status=429)
        response["Retry-After"] = refusal.seconds
        return response
    if not _page_token(request):
        return _result_page(request, outcome)
    # It is signed, because the result shows where a link leads even after it has been disabled.
    made = signing.Signer(salt=__name__).sign_object([outcome.link.code, outcome.created])
    return redirect(reverse("shortener:form", query={"made": made}))


def _outcome_named(made: str) -> writes.Outcome | None:
    """Return the outcome that a result's address names, if it names one."""
    try:
        code, created = signing.Signer(salt=__name__).unsign_object(made)
    except signing.BadSignature:
        return None
    link = ShortLink.objects.filter(code=code).first()
    return writes.Outcome(link, created) if link else None


def _result_page(request: HttpRequest, outcome: writes.Outcome) -> HttpResponse:
    address = short_url(request, outcome.link.code)
    link = outcome.link
    customers.reveal([link], request.user)
    # A campaign's next link is likely to differ only in its tags.
    form = ShortenForm(initial={"url": link.url, "customer": link.customer} if link.customer else {}, user=request.user)
    return _form_page(request, form, link=link, created=outcome.created, short_url=address)


@never_cache
@require_safe
def suggest_customers(request: HttpRequest) -> JsonResponse:
    """Return the customers that `?q=` may mean, as the form's field takes them."""
    if not customers.may_view(request.user):
        return JsonResponse({"customers": []}, status=403)
    words = writes.clean_title(request.GET.get("q", ""))
    ids = list(customers.lookup.search(words).order_by("pk")[:SUGGESTIONS]) if words else []
    return JsonResponse({"customers": sorted(map(str, customers.lookup.with_ids(ids)))})


@require_safe
@cache_control(max_age=3_600)
def qr(request: HttpRequest, code: str, kind: str) -> HttpResponse:
    """Return a link's QR code. It needs no login: the image holds only the short link, which the caller has."""
    link = get_object_or_404(ShortLink.objects.only("code"), code=code)
    return HttpResponse(qr_image(short_url(request, link.code), kind), content_type=QR_TYPES[kind])


def _form_page(request: HttpRequest, form: ShortenForm, status: int = 200, **context: Any) -> HttpResponse:
    context |= {
        "form": form,
        PAGE_TOKEN: secrets.token_urlsafe(16),
        "may_list_links": access.may_list_links(request.user),
    }
    return render(request, "shortener/form.html", context, status=status)
