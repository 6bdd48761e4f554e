import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client


@pytest.fixture
def client():
    return Client(headers={"host": "localhost"})


def staff_member(name, *permissions):
    """Make a member of staff who has these permissions, each as `app.codename`."""
    user = User.objects.create_user(name, is_staff=True)
    grant(user, permissions)
    return user


def grant(user, permissions):
    known = {
        f"{app}.{name}": pk
        for app, name, pk in Permission.objects.values_list("content_type__app_label", "codename", "pk")
    }
    user.user_permissions.set([known[permission] for permission in permissions])
