import importlib
import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured


@pytest.fixture
def load(monkeypatch):
    def load(module, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(importlib.import_module(module).__file__, run_name=module)

    return load


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LINK_REL", "follow"),
        ("INDEXNOW_KEY", "../x"),
        ("INDEXNOW_URL", "file:x"),
        ("NOINDEX_BELOW_BUSINESSES", "13"),
        ("NOINDEX_WITHOUT_TEXT", "ture"),
    ],
)
def test_a_bad_value_is_refused_by_name(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        load("config.settings.serving", **{name: value})


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        ("environment", "TIME_ZONE", "Mars/Olympus"),
        ("environment", "TIME_ZONE", "America"),
        ("environment", "TIME_ZONE", "/etc/localtime"),
        ("environment", "DEBUG", "ture"),
        ("environment", "DATA_DIR", __file__),
        ("environment", "DATA_DIR", f"{__file__}/data"),
        ("environment", "DATA_DIR", "~no-such-user/data"),
        ("shortener", "SHORTENER_PUBLIC", "enabled"),
        ("shortener", "SHORT_DOMAIN_REDIRECT", "www.example.com"),
        ("admin", "HTTPS", "ture"),
        ("admin", "EMAIL_URL", "mail://user:hunter2@localhost"),
        ("admin", "EMAIL_URL", "smtp://user:hunter2@localhost:port"),
        ("storage", "REDIS_URL", ":hunter2@localhost:6379"),
        ("storage", "REDIS_URL", "redis://:hunter2#@localhost:6379"),
        ("storage", "REDIS_URL", "redis://:hunter2@localhost/links"),
    ],
)
def test_an_unusable_variable_is_named_and_no_password_is_repeated(load, module, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        load(f"config.settings.{module}", **{name: value})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("module", "name", "value", "meant"),
    [
        ("environment", "TIME_ZONE", "", "UTC"),
        ("environment", "TIME_ZONE", " America/Chicago ", "America/Chicago"),
        ("environment", "DEBUG", "True ", True),
        ("environment", "DEBUG", "off", False),
        ("storage", "REDIS_URL", " redis://localhost:6379/2 ", "redis://localhost:6379/2"),
        ("storage", "REDIS_URL", "unix:///run/redis.sock", "unix:///run/redis.sock"),
        ("build", "LINK_RULES", "house.rule, ", ["house.rule"]),
    ],
)
def test_a_variable_is_read_as_it_was_meant(load, module, name, value, meant):
    assert load(f"config.settings.{module}", **{name: value})[name] == meant


def test_admin_hosts_are_bare_names(load):
    hosts = load("config.settings.web", ADMIN_HOSTS="https://Admin.example/, localhost:8000,[::1]:80,")["ADMIN_HOSTS"]
    assert hosts == ["admin.example", "localhost", "[::1]"]


@pytest.mark.parametrize(("proxies", "header"), [(0, None), (1, ("HTTP_X_FORWARDED_PROTO", "https"))])
def test_x_forwarded_proto_counts_only_behind_a_proxy(load, monkeypatch, proxies, header):
    monkeypatch.setattr("config.settings.shortener.TRUSTED_PROXIES", proxies)
    assert load("config.settings.serving")["SECURE_PROXY_SSL_HEADER"] == header
