"""Reads daily figures from Search Console's API, as a service account."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from django.conf import settings
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.urllib3 import Request
from google.oauth2.service_account import Credentials
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError

from common.outgoing import client_for
from links.errors import Refusal

from ..reading import days_between
from .cells import LARGEST_FIGURE
from .figures import Period
from .staging import DailyRow, Staging, googles_today

SCOPE = "https://www.googleapis.com/auth/webmasters.readonly"
# Google's limits: developers.google.com/webmaster-tools/v1/how-tos/all-your-data
ROWS_PER_REQUEST = 25_000
ROWS_PER_DAY = 50_000  # For each property.
DEFAULT_DAYS = 30  # Well past the days that Google still revises, and enough to make up for some missed nights.
TIMEOUT_SECONDS = 120
# The pauses add up to over a minute, after which the quota of requests is fresh. `Retry-After` is obeyed.
RETRY = Retry(
    total=6,
    backoff_factor=2,
    allowed_methods=["GET", "POST"],
    status_forcelist=[429, 500, 502, 503, 504],
    raise_on_status=False,
)


def period_for(first: date | None, last: date | None) -> Period:
    """Fill in the dates that were not given."""
    last = last or googles_today()
    return first or last - timedelta(days=DEFAULT_DAYS), last


def read_api(period: Period, may_have_pages: Callable[[str], bool], staging: Staging) -> None:
    """Read every property that the account may read and that `may_have_pages`."""
    client = _Client()
    readable = client.properties()
    chosen = [name for name in readable if may_have_pages(name)]
    if not chosen:
        raise Refusal(
            f"{client.account} can read no property of your sites (it can read {len(readable):,} others). "
            "In Search Console, add it to each under Settings, Users and permissions."
        )
    empty, spans = [], dict[str, Period]()
    for name in chosen:
        rows_by_day: Counter[str] = Counter()
        for rows in client.daily_rows(name, period):
            staging.put_daily(rows)
            rows_by_day.update(row[0] for row in rows)
        if not rows_by_day:
            empty.append(name)
            continue
        # Before its first row a property may not have existed, and after its last Google may not have finished.
        first, last = date.fromisoformat(min(rows_by_day)), date.fromisoformat(max(rows_by_day))
        staging.days[name], spans[name] = set(map(str, days_between(first, last))), (first, last)
        if full := [day for day, count in rows_by_day.items() if count >= ROWS_PER_DAY]:
            staging.warnings.append(
                f"{name} reached Google's limit of {ROWS_PER_DAY:,} rows a day, first on {min(full)}, so smaller pages "
                "are missing. BigQuery has them all."
            )
    # Google has finished the days up to the last row of any property.
    finished = days_between(period[0], max(last for _, last in spans.values())) if spans else []
    for name, (first, last) in spans.items():
        staging.quiet_days[name] = {day for day in finished if not first <= day <= last}
    if empty:
        staging.warnings.append(f"Properties with no figures in the period: {_some(empty)}.")
    if others := sorted(set(readable) - set(chosen)):
        staging.warnings.append(f"Properties left out, because they hold none of your sites: {_some(others)}.")


def _some(names: list[str], shown: int = 5) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


class _Client:
    """Asks the API. Any failure is a `Refusal`."""

    def __init__(self) -> None:
        if not (path := settings.SEARCH_CONSOLE_CREDENTIALS):
            raise Refusal("Set SEARCH_CONSOLE_CREDENTIALS to the path of a service account's JSON key file.")
        try:
            self._credentials = Credentials.from_service_account_file(path, scopes=[SCOPE])
        except OSError as error:
            raise Refusal(f"SEARCH_CONSOLE_CREDENTIALS names {path}, which cannot be read: {error.strerror}.") from None
        except (GoogleAuthError, ValueError, TypeError, AttributeError):
            raise Refusal(f"{path} is not a service account's JSON key file. Download a new key.") from None
        self.account = self._credentials.service_account_email
        self._root = settings.SEARCH_CONSOLE_URL.rstrip("/") + "/webmasters/v3/sites"
        self._http = client_for(self._root)

    def properties(self) -> list[str]:
        answer = self._ask("the list of properties", "GET", self._root)
        try:
            entries = answer.get("siteEntry", [])
            return sorted({one["siteUrl"] for one in entries if one.get("permissionLevel") != "siteUnverifiedUser"})
        except (AttributeError, KeyError, TypeError):
            raise _unreadable("the list of properties") from None

    def daily_rows(self, name: str, period: Period) -> Iterator[list[DailyRow]]:
        """Yield a property's rows, an answer at a time, until an answer has none."""
        url = f"{self._root}/{quote(name, safe='')}/searchAnalytics/query"
        query = {
            "startDate": str(period[0]),
            "endDate": str(period[1]),
            "dimensions": ["date", "page"],
            "type": "web",
            "rowLimit": ROWS_PER_REQUEST,
        }
        start, previous = 0, None
        while True:
            answer = self._ask(name, "POST", url, json=query | {"startRow": start})
            try:
                rows = [_daily_row(name, row, period) for row in answer.get("rows", [])]
            except (AttributeError, KeyError, TypeError, ValueError):
                raise _unreadable(name) from None
            if not rows:
                return
            if rows == previous:  # It would never end.
                raise _unreadable(name)
            yield rows
            start, previous = start + len(rows), rows

    def _ask(self, subject: str, method: str, url: str, **body: Any) -> Any:
        try:
            response = self._send(method, url, **body)
            if response.status == 401:  # The token has ended early.
                self._credentials.token = None
                response = self._send(method, url, **body)
        except GoogleAuthError as error:
            raise Refusal(f"{self.account} could not sign in to Google: {str(error.args[0])[:300]}.") from None
        except HTTPError as error:
            raise Refusal(f"Search Console could not be reached for {subject}: {error}. Try again.") from None
        if response.status != 200:
            advice = "Try again later." if response.status in RETRY.status_forcelist else ""
            raise Refusal(f"Search Console answered {response.status} for {subject}. {_reason(response)}{advice}")
        try:
            return response.json()
        except ValueError:
            raise _unreadable(subject) from None

    def _send(self, method: str, url: str, **body: Any) -> BaseHTTPResponse:
        # Not `before_request`, which may call further services of Google's.
        if not self._credentials.valid:
            self._credentials.refresh(self._ask_for_token)
        headers = {"Authorization": f"Bearer {self._credentials.token}", "Accept-Encoding": "gzip"}
        return self._http.request(
            method, url, headers=headers, retries=RETRY, redirect=False, timeout=TIMEOUT_SECONDS, **body
        )

    @staticmethod
    def _ask_for_token(url: str, **request: Any) -> Any:
        return Request(client_for(url))(url, **(request | {"timeout": TIMEOUT_SECONDS}))


def _daily_row(name: str, row: dict[str, Any], period: Period) -> DailyRow:
    text, url = row["keys"]
    day, clicks, impressions, position = date.fromisoformat(text), row["clicks"], row["impressions"], row["position"]
    is_in_range = all(0 <= figure <= LARGEST_FIGURE for figure in (clicks, impressions, position))
    if not (is_in_range and isinstance(url, str) and period[0] <= day <= period[1]):
        raise ValueError(row)
    return str(day), url, name, 0, round(clicks), round(impressions), float(position * impressions)


def _reason(response: BaseHTTPResponse) -> str:
    try:
        return f"It said: “{response.json()['error']['message'][:300]}” "
    except (KeyError, TypeError, ValueError):
        return ""


def _unreadable(subject: str) -> Refusal:
    return Refusal(f"Search Console's answer for {subject} is not in the form that its API documents.")
