from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from apis import keys
from apis.models import ApiKey, Scope, default_scopes


class Command(BaseCommand):
    help = "Makes an API key for a user, and prints it. It cannot be shown again."
    requires_system_checks: list[str] = []  # They import every view, and their warnings are not about this.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USERNAME", help="the key's owner, whose permissions limit it")
        parser.add_argument(
            "--scope",
            action="append",
            choices=Scope.values,
            help="routes that the key may call; may be repeated; by default shortener",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        username, asked = options["username"], options["scope"] or default_scopes()
        owner = User.objects.filter(username=username).first()
        if owner is None:
            raise CommandError(f"There is no user “{username}”.")
        if not owner.is_active:
            raise CommandError(f"The user “{username}” is not active, so a key would not work.")
        scopes = [scope for scope in Scope.values if scope in asked]
        if not owner.is_staff and scopes != [Scope.SHORTENER]:
            self.stderr.write(f"“{username}” is not staff. Until they are, only the scope shortener can work.")
        self.stdout.write(keys.issue(ApiKey(name="create_api_key", owner=owner, scopes=scopes)))
