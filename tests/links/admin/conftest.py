import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.utils import timezone

from directories.models import Customer
from links.models import Build
from tests.factories import CustomerFactory, DirectoryFactory
from tests.links.admin.helpers import crowd_out, save


@pytest.fixture
def staff():
    """Make a signed-in client for a member of staff with these permissions of the links app; with none, all."""

    def sign_in(*codenames):
        user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True, is_superuser=not codenames)
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        client = Client(headers={"host": "localhost"})
        client.force_login(user)
        client.user = user
        return client

    return sign_in


@pytest.fixture
def boss(staff):
    return staff()


@pytest.fixture
def troubled(cast, build):
    """An installation with every kind of notice and of entry under "Needs attention"."""
    build()
    crowd_out(cast)
    for _ in range(6):
        CustomerFactory()
    CustomerFactory(name="Far Off", latitude=29, categories=["roofing"])
    DirectoryFactory(name="Empty Guide", latitude=45)
    CustomerFactory(hosting="listing", domain="", categories=["plumbing"])
    assert all(build().report.values())
    Build.objects.create(started_at=timezone.now(), status="refused", message="Too much would go.")
    save(cast.bolt, status="quit")
    Customer.objects.filter(pk=cast.bolt.pk).update(went_missing=True, withdrawal_held=True)


@pytest.fixture
def launched(monkeypatch):
    """The commands that the admin asked for. They run in this process, which alone sees the test's database."""
    from django.core.management import CommandError, call_command

    from links.errors import Refusal

    commands = []

    def launch(arguments, under_way):
        commands.append(arguments)
        try:
            call_command(*arguments, verbosity=0)
        except CommandError as error:
            raise Refusal(str(error)) from error
        return True

    monkeypatch.setattr("links.admin.actions.launch", launch)
    monkeypatch.setattr("links.admin.effects.launch", launch)
    return commands
