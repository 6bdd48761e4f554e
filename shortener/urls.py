"""The routes of the form, the QR codes and the JSON API.

Short links themselves have no route: `config.hosts` sends them to `redirects.Redirector`.
"""

from django.contrib.auth.views import LogoutView
from django.urls import include, path, re_path

from . import views
from .api import api

pages = [
    path("", views.shorten, name="form"),
    path("customers/", views.suggest_customers, name="customers"),
    path("sign-out/", LogoutView.as_view(next_page="shortener:form"), name="sign_out"),
    re_path(r"^(?P<code>[\w./~-]+)\.(?P<kind>svg|png)\Z", views.qr, name="qr"),
]

urlpatterns = [
    path("shorten/", include((pages, "shortener"))),
    path("api/v1/shortener/", api.urls),
]
