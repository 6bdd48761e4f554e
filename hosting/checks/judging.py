"""Asks for one page, follows its redirects, and says what the answer means."""

import html
import re
import secrets
import socket
import ssl
import time
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import URL, join_url

from hosting.checks import proof
from hosting.checks.fetching import Fetched, NotConnected, fetch
from hosting.checks.guard import PrivateAddress
from hosting.models import Finding
from links.graph.dictionary import PublishedSite
from pages.edition import Edition

MOST_SECONDS = 15.0  # For one site: the look-ups, the connections and every redirect together.
MOST_REDIRECTS = 5
REDIRECTS = (301, 302, 303, 307, 308)
TURNED_AWAY = (401, 403, 429)
_TITLE = re.compile(r"<title[^<>]{0,200}>([^<]{1,300})", re.IGNORECASE)


class Judgement(NamedTuple):
    """A finding, and what was seen, in whole sentences."""

    finding: Finding
    detail: str


class PageCheck:
    """The check of one page. `worked_before` says whether an earlier check found the site's pages at this address."""

    def __init__(self, edition: Edition, site: PublishedSite, url: str, worked_before: bool) -> None:
        self.edition, self.site, self.url, self.worked_before = edition, site, url, worked_before
        self.challenge = secrets.token_hex(16)
        self.visited = [url]  # The address that was asked for, and then those that redirects led to.

    def run(self, tls: ssl.SSLContext) -> Judgement:
        try:
            judgement = self._follow(tls)
        except PrivateAddress as refusal:
            judgement = Judgement(Finding.NOT_CHECKED, f"{refusal} CHECK_PRIVATE_ADDRESSES would allow that.")
        except (OSError, HTTPException) as error:
            judgement = self._judge_failure(error)
        if len(self.visited) == 1:
            return judgement
        return judgement._replace(detail=f"It redirects to {self.visited[-1][:200]}. {judgement.detail}")

    def _follow(self, tls: ssl.SSLContext) -> Judgement:
        deadline = time.monotonic() + MOST_SECONDS
        while True:
            answer = fetch(self.visited[-1], {proof.PROOF_HEADER: self.challenge}, deadline, tls)
            if signed := proof.read(answer.headers.get(proof.PROOF_HEADER, "")):
                return self._judge_ours(answer, signed)
            if answer.status not in REDIRECTS:
                return self._judge_foreign(answer)
            target = _web_address(self.visited[-1], answer.headers.get("Location", ""))
            if not target:
                return Judgement(Finding.PROXY_BROKEN, "It redirects to something that is no web address.")
            if target in self.visited or len(self.visited) > MOST_REDIRECTS:
                return Judgement(Finding.PROXY_BROKEN, "The redirects never end.")
            self.visited.append(target)

    def _judge_ours(self, answer: Fetched, signed: proof.Proof) -> Judgement:
        """Judge an answer that Linkloom sent."""
        if signed.challenge != self.challenge:
            return Judgement(Finding.PROXY_BROKEN, "A cache sent an old answer, so it would also show withdrawn links.")
        other = self.edition.site_on_host(signed.host)
        if other and other.id != self.site.id:
            return Judgement(Finding.SOMEONE_ELSE, f"It leads to another site of ours, {other.name}.")
        asked = URL(self.url)
        if (signed.host, signed.path) != (asked.hostname, unquote(asked.pathname)):
            detail = f"The request reaches Linkloom under another address, {signed.host}{signed.path[:200]}."
            return Judgement(Finding.PROXY_BROKEN, detail)
        if len(self.visited) > 1:
            return Judgement(Finding.PROXY_BROKEN, "The page is there, and not at the address that links give.")
        if answer.status != 200:
            return Judgement(Finding.NOT_CHECKED, f"It reaches Linkloom, which answered {answer.status}.")
        return Judgement(Finding.WORKING, "Linkloom sent the page.")

    def _judge_foreign(self, answer: Fetched) -> Judgement:
        """Judge an answer that is no redirect, and that Linkloom did not send."""
        if answer.status == 200:
            return self._judge_foreign_page(answer.text)
        if self._has_left_the_domain():
            return Judgement(Finding.SOMEONE_ELSE, f"The server there answers {answer.status}.")
        if answer.status in TURNED_AWAY:
            return Judgement(Finding.NOT_CHECKED, f"A firewall or a login turned the check away, with {answer.status}.")
        detail = f"The web server answers {answer.status}, and not with Linkloom’s page."
        if answer.status >= 500:
            return Judgement(Finding.PROXY_BROKEN, detail)
        if self.worked_before and self.site.pages_folder == "/":  # The whole host was ours.
            return Judgement(Finding.SOMEONE_ELSE, detail)
        return self._not_there(detail)

    def _judge_foreign_page(self, text: str) -> Judgement:
        """Tell the business's own website, which may answer 200 to any address, from a stranger's page or a copy."""
        title = _TITLE.search(text)
        page = f"a page titled “{html.unescape(title[1]).strip()[:100]}”" if title else "a page"
        if re.search(rf"""canonical["']? href=["']?{re.escape(self.url)}""", text):
            detail = "It shows a copy of the page, which Linkloom did not send just now. A cache can do that too."
            return Judgement(Finding.SOMEONE_ELSE, detail)
        # A parked page names the domain, which often holds the business's name.
        words = html.unescape(text).casefold().replace(self.site.domain, "").replace(self.site.display_domain, "")
        if self.site.name.casefold() in words and not self._has_left_the_domain():
            return self._not_there(f"It shows {page}, which seems to be the business’s own and is not Linkloom’s.")
        return Judgement(Finding.SOMEONE_ELSE, f"It shows {page}, which Linkloom did not send.")

    def _judge_failure(self, error: Exception) -> Judgement:
        """Judge a request that got no whole answer."""
        host = URL(self.visited[-1]).hostname
        if self._has_left_the_domain():
            return Judgement(Finding.SOMEONE_ELSE, "No page could be read there.")
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = error.verify_message.rstrip(".")
            return Judgement(Finding.CERTIFICATE_BAD, f"Browsers would refuse the certificate of {host}: {reason}.")
        if isinstance(error, ssl.SSLError):
            return Judgement(Finding.CERTIFICATE_BAD, f"{host} offers no certificate, or no HTTPS that browsers take.")
        if isinstance(error, socket.gaierror):
            return self._not_there(f"The DNS gives no address for {host}.")
        if isinstance(error, NotConnected):
            return self._not_there(f"No web server answers at {host}.")
        if isinstance(error, TimeoutError):
            return Judgement(Finding.PROXY_BROKEN, f"No whole answer came within {MOST_SECONDS:g} seconds.")
        return Judgement(Finding.PROXY_BROKEN, "The web server hung up, or sent something that is no web page.")

    def _not_there(self, detail: str) -> Judgement:
        """Judge a sign that nothing leads to Linkloom, which is a fault only if something once did."""
        return Judgement(Finding.PROXY_BROKEN if self.worked_before else Finding.NOT_SET_UP, detail)

    def _has_left_the_domain(self) -> bool:
        return not f".{URL(self.visited[-1]).hostname}".endswith(f".{self.site.domain}")


def _web_address(base: str, location: str) -> str:
    """Return the URL that a `Location` header means, or nothing unless it is an http or https one."""
    try:
        url = URL(join_url(base, location.encode("latin-1").decode(errors="replace")))  # Browsers read it as UTF-8.
    except ValueError:
        return ""
    return url.origin + url.pathname + url.search if location and url.protocol in ("http:", "https:") else ""
