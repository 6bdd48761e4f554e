"""What Linkloom keeps about sites' own web servers. None of it is part of the catalogue, or reaches a build."""

import secrets

from django.db import models

from directories.models import Site


def new_secret() -> str:
    return secrets.token_hex(20)


class ProxySecret(models.Model):
    """The value by which a site's own proxy proves that it may name the visitor. See `hosting.visitors`."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    secret = models.CharField(max_length=40, default=new_secret)

    class Meta:
        default_permissions = ()  # Whoever may change the site may read and replace it.

    def __str__(self) -> str:
        return f"The proxy secret of site {self.site_id}"
