"""The apps, and the order in which a request meets them."""

INSTALLED_APPS = [
    "config",
    "directories",
    "links",
    "sitemaps",
    "enquiries",
    "results",
    "hosting",
    "shortener",
    "apis",
    "common",
    "config.admin_site.LinkloomAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "whitenoise.runserver_nostatic",  # Else runserver would take /static/ on every host.
    "django.contrib.staticfiles",
    "axes",
]

MIDDLEWARE = [
    "config.hosts.route_by_host",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "config.guards.UploadGuard",
    "config.guards.SearchGuard",
    "config.guards.DatabaseFailureGuard",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "links.admin.newer_data.NewerDataMiddleware",
    "axes.middleware.AxesMiddleware",
]

DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
