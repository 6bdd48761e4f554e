from .branches import Branch
from .history import Change, WriteLock
from .images import StoredImage
from .imports import ImportReceipt, RememberedMapping
from .places import Category, FormerSlug, Keyword, Locality, Scope
from .rules import Exclusion, OptOut, Pin
from .sites import Customer, Directory, FormerDomain, FormerPagesUrl, Site
from .switches import Switches
from .texts import Text

__all__ = [
    "Branch",
    "Category",
    "Change",
    "Customer",
    "Directory",
    "Exclusion",
    "FormerDomain",
    "FormerPagesUrl",
    "FormerSlug",
    "ImportReceipt",
    "Keyword",
    "Locality",
    "OptOut",
    "Pin",
    "RememberedMapping",
    "Scope",
    "Site",
    "StoredImage",
    "Switches",
    "Text",
    "WriteLock",
]
