"""Settings, one module per concern. `docs/settings.md` describes every variable."""

from .admin import *
from .apis import *
from .apps import *
from .build import *
from .enquiries import *
from .environment import *
from .logs import *
from .serving import *
from .shortener import *
from .storage import *
from .web import *
