from django.utils import timezone

from links.graph import ids
from results import counts
from results.models import CountedDay, Kind
from results.network.survey import survey_now


def happen(page, kind, count=1, directory=0):
    counts.store([((str(timezone.localdate()), page, kind, directory), count)])


def count_for(days, pass_days):
    """Let days pass on which the server is counting, today included."""
    for step in [0] + [1] * days:
        CountedDay.objects.get_or_create(day=pass_days(step))


def three_months(cast, build, pass_days):
    """Publish the cast and count for 90 days, in which only plumbers in Austin and the national directory earn."""
    build()
    count_for(3, pass_days)
    page = ids.pack(cast.acme.pk, cast.plumber.pk, cast.austin.pk)
    happen(page, Kind.GOOGLE)
    happen(page, Kind.VIEW, 1200)
    happen(page, Kind.ARRIVAL, 7, cast.national.pk)
    happen(page, Kind.CALL, 3, cast.national.pk)
    count_for(88, pass_days)
    survey_now()
