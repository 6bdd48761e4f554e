import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from apis import keys
from apis.models import ApiKey
from shortener import counts, writes


@pytest.fixture(autouse=True)
def no_background_thread():
    """Tests flush when they choose to, and start with nothing buffered."""
    counts.COUNTER.reset()


@pytest.fixture
def client():
    return Client(headers={"host": "localhost"})


USUAL_PERMISSIONS = ("view_shortlink", "add_shortlink", "change_shortlink")


def allow(user, *codenames):
    user.user_permissions.add(*Permission.objects.filter(codename__in=codenames))
    return user


@pytest.fixture
def ann(django_user_model):
    return allow(django_user_model.objects.create_user("ann", password="secret", is_staff=True), *USUAL_PERMISSIONS)


@pytest.fixture
def bob(django_user_model):
    return allow(django_user_model.objects.create_user("bob", is_staff=True), *USUAL_PERMISSIONS)


def make(url="https://a.example/", owner=None, **options):
    return writes.shorten(writes.Draft(url, **options), owner and owner.pk).link


class Api:
    def __init__(self, owner):
        self.secret = keys.issue(ApiKey(name="test", owner=owner))
        headers = {"host": "localhost", "authorization": f"Bearer {self.secret}"}
        self.client = Client(enforce_csrf_checks=True, headers=headers)

    def __call__(self, method, path, body=""):
        send = getattr(self.client, method)
        path = f"/api/v1/shortener/{path}"
        return send(path) if method == "get" else send(path, body, content_type="application/json")


@pytest.fixture
def api(ann):
    return Api(ann)
