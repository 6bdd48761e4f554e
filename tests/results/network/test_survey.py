import random
from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np
import pytest
from django.db import OperationalError

from directories.models import Keyword, Locality, Site
from links.database.graph import StoredSites
from links.graph import ids
from links.models import Pointer
from links.nightly.operations import rollback_links
from results import background, counts, roll_up
from results.models import CRAWLS, TAPS, CountedDay, Kind, NetworkSummary, PageMonth, PublishedPages
from results.network import survey
from results.network.published import DatedPages
from results.network.summary import Summary
from tests.links.admin.helpers import save

from .helpers import count_for, happen, three_months

pytestmark = pytest.mark.django_db(databases="__all__")


def published_pages():
    sites = np.array(Site.objects.values_list("pk", flat=True))
    return {page for page in StoredSites(Pointer.load().published_id, sites).pages.tolist() if not ids.is_list(page)}


def naive_pages(since, returned, events, counted, window):
    found, today = Counter(), window[-1]
    for page, day in since.items():
        crawls = [(on, kind) for on, of, kind, _, _ in events if of == page and kind in CRAWLS]
        wait = (min(crawls)[0] - day).days if crawls else None
        found.update(["published", *{f"engine {kind}" for on, kind in crawls if on in window}])
        found["crawled"] += bool(crawls)
        if page in returned or day < counted[0] or (crawls and wait < 0):
            found.update(["unknown", "unknown crawled"] if crawls else ["unknown"])
            continue
        found[f"wait {sum(wait > most for most in (0, 2, 7, 14, 30))}" if crawls else "waiting"] += 1
        for days in (1, 7, 30):
            if (today - day).days > days:
                found[f"older than {days}"] += 1
                found[f"crawled within {days}"] += bool(crawls) and wait <= days
    return +found


def naive_earnings(since, events, window, directories):
    found = defaultdict(Counter)

    def credit(page, column, amount, card=0):
        site, keyword, locality = ids.unpack(page)
        if keyword:
            found["keywords", keyword][column] += amount
        if locality not in (ids.LIST, ids.NO_LOCALITY):
            found["towns", locality][column] += amount
        if (card or site) in directories:
            found["directories", card or site][column] += amount

    crawled = {page for _, page, kind, _, _ in events if kind in CRAWLS}
    for page, day in since.items():
        credit(page, "pages", 1)
        credit(page, "old_pages", day < window[0])
        credit(page, "crawled", page in crawled)
    for day, page, kind, directory, count in events:
        if day not in window or kind in CRAWLS:
            continue
        if kind != Kind.ARRIVAL:
            credit(page, {Kind.VIEW: "visits", Kind.ENQUIRY: "enquiries"}.get(kind, "taps"), count, directory)
        elif ids.site_of(page) not in directories:
            found["directories", directory]["arrivals"] += count
    return {row: +figures for row, figures in found.items() if +figures}


def stored_earnings(summary):
    return {
        (group, row[0]): +Counter(dict(list(zip(rows.columns(), row, strict=True))[1:-1]))
        for group, rows in summary.earnings.items()
        for row in rows.tuples()
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_summary_equals_a_naive_count_through_builds_rollbacks_and_roll_ups(
    seed, cast, build, pass_days, monkeypatch
):
    chance = random.Random(seed)
    monkeypatch.setattr(survey, "PAGES_AT_ONCE", chance.choice([7, 5000]))
    monkeypatch.setattr(survey, "CUSTOMERS_AT_ONCE", chance.choice([1, 3]))
    directories = [cast.local.pk, cast.national.pk]
    since, returned, events, counted = {}, set(), [], []
    for period in range(6):
        is_rollback = period == 3
        if is_rollback:
            rollback_links()
        else:
            town, keyword = chance.choice([cast.buda, cast.round_rock]), chance.choice([cast.drains, cast.roofer])
            save(town, active=not town.active)
            save(keyword, status="paused" if keyword.status == "active" else "active")
            build()
        today, pages = pass_days(0), published_pages()
        returned = (returned & pages) | (pages - set(since) if is_rollback else set())
        since = {page: since.get(page, today) for page in pages}
        if period == 0 and seed % 2:
            pass_days(2)  # Counting begins after the first build.

        # Lists, homes and what no build has, such as a listing's cards, are counted too.
        others = [ids.home_of(cast.local.pk), ids.pack(cast.acme.pk, cast.plumber.pk, ids.LIST)]
        targets = [*sorted(pages), *others, ids.pack(999, cast.roofer.pk, cast.dallas.pk)]
        for step in range(chance.randint(25, 33)):
            day = pass_days(min(step, 1))
            if step and chance.random() < 0.08:
                continue  # The server is off.
            counted = sorted({*counted, day})
            CountedDay.objects.get_or_create(day=day)
            for _ in range(chance.randint(0, 3)):
                kind = chance.choice(list(Kind) + [Kind.VIEW] * 4 + [Kind.ARRIVAL] * 2)
                has_directory = kind == Kind.ARRIVAL or (kind in TAPS and chance.random() < 0.5)
                directory, count = chance.choice(directories) if has_directory else 0, chance.randint(1, 9)
                events.append((day, page := chance.choice(targets), kind, directory, count))
                happen(page, kind, count, directory)
            if not step:
                survey.survey_now()

        while roll_up.roll_up_batch():
            pass
        steps = survey.begin_survey().steps()
        for _ in range(chance.randint(1, 4)):
            next(steps)  # And then its process dies.
        survey.survey_now()
        summary, today = Summary.load(), pass_days(0)
        window = [*[day for day in counted if today - timedelta(days=99) <= day < today][-90:], today]
        assert (summary.first_day, summary.counted_days) == (window[0], len(window) - 1)
        assert +summary.pages == naive_pages(since, returned, events, counted, window)
        assert stored_earnings(summary) == naive_earnings(since, events, window, directories)
    assert PageMonth.objects.exists()


def idle(group):
    model = {"keywords": Keyword, "towns": Locality, "directories": Site}[group]
    return {str(row) for row in model.objects.filter(pk__in=Summary.load().idle(group).id.tolist())}


def test_only_what_was_published_and_counted_for_90_days_has_earned_nothing(cast, build, pass_days):
    save(cast.drains, status="paused")
    build()
    pass_days(50)  # Nobody counted these.
    count_for(30, pass_days)
    survey.survey_now()
    save(cast.drains, status="active")
    build()
    count_for(59, pass_days)
    survey.survey_now()
    assert idle("keywords") == idle("towns") == idle("directories") == set()

    count_for(1, pass_days)
    happen(ids.pack(cast.acme.pk, cast.plumber.pk, cast.buda.pk), Kind.ENQUIRY)
    happen(ids.pack(cast.acme.pk, cast.guide.pk, 0), Kind.WEBSITE, directory=cast.national.pk)
    happen(ids.pack(cast.crest.pk, cast.roofer.pk, cast.austin.pk), Kind.GOOGLE)  # A crawl earns nothing.
    survey.survey_now()
    assert idle("keywords") == {"emergency plumber", "roofer"}
    assert idle("towns") == {"Austin, TX", "Round Rock, TX", "Dallas, TX"}
    assert idle("directories") == {cast.local.name}


def test_a_page_has_no_known_wait_if_a_build_went_unsurveyed(cast, build, pass_days):
    count_for(0, pass_days)
    save(cast.roofer, status="paused")
    build()
    survey.survey_now()
    first = published_pages()
    save(cast.roofer, status="active")
    build()
    later = pass_days(5)
    save(cast.crest, name="Crest Roofs")
    build()
    survey.survey_now()
    dated = DatedPages.load(0, ids.MAX_SITE)
    roofs = dated.take(ids.site_of(dated.page) == cast.crest.pk)
    assert set(zip(roofs.since, roofs.is_exact, strict=True)) == {(later.toordinal(), 0)}
    assert set(dated.page[dated.is_exact == 1]) >= first


def test_one_worker_surveys_in_rounds_and_starts_again_after_a_build_or_an_error(cast, build, pass_days, monkeypatch):
    monkeypatch.setattr(background, "WORK_SECONDS", 0)
    monkeypatch.setattr(survey, "LOOK_SECONDS", 0)
    worker, other = background.Upkeep(), background.Upkeep()
    worker()  # Nothing is published.
    build()
    CountedDay.objects.all().delete()
    worker()  # Nothing has been counted.
    count_for(0, pass_days)
    for _ in range(20):
        other()
    assert not PublishedPages.objects.exists()

    worker()
    save(cast.roofer, status="paused")
    second = build()
    worker()
    worker()
    worker()
    with monkeypatch.context() as patch:
        patch.setattr(Summary, "save", lambda self: (_ for _ in ()).throw(OperationalError()))
        with pytest.raises(OperationalError):
            [worker() for _ in range(20)]
    assert Summary.load() is None
    for _ in range(20):
        worker()
    assert (Summary.load().build, Summary.load().pages["published"]) == (second.pk, second.pages)

    assert not survey.is_due()
    pass_days(0.25)
    assert survey.is_due()
    survey.survey_now()
    NetworkSummary.objects.update(layout=0)
    assert survey.is_due()
    assert Summary.load() is None


def test_a_quiet_survey_rewrites_no_publication_days(cast, build, pass_days, monkeypatch):
    three_months(cast, build, pass_days)
    monkeypatch.setattr(DatedPages, "rows_for", None)
    counts.store([((str(pass_days(1)), ids.home_of(cast.local.pk), Kind.VIEW, 0), 1)])
    survey.survey_now()
    assert idle("directories") == set()
