"""Finds the rows that some customer depends on, whatever they earn. The Results screen does not pause those.

Each function returns row ids. Pausing all the other idle rows at once still leaves every customer a keyword, and
every branch a town.
"""

import numpy as np

from links.arrays import Ints, among, distinct, matches
from links.graph import ids
from links.graph.snapshot import Snapshot


def needed_keywords(snapshot: Snapshot, idle: Ints) -> Ints:
    """Return the keywords of the customers that have none but idle ones."""
    keywords, categories = snapshot.keywords, snapshot.site_categories
    named, exclusions = snapshot.named_keywords, snapshot.exclusions
    by_category = np.argsort(keywords.category_id)
    member, of_category = matches(keywords.category_id[by_category], categories.category)
    pairs = distinct(
        ids.pack(named.customer, named.keyword, 0),
        ids.pack(categories.site[member], keywords.id[by_category[of_category]], 0),
    )
    pairs = pairs[~among(pairs, ids.pack(exclusions.customer, exclusions.keyword, 0))]
    customer, keyword, _ = ids.unpack(pairs)
    is_live = among(customer, _active_customers(snapshot)) & among(keyword, keywords.id[keywords.active])
    with_another = customer[is_live & ~among(keyword, idle)]
    return distinct(keyword[is_live & ~among(customer, with_another)])


def needed_towns(snapshot: Snapshot) -> Ints:
    """Return each branch's own town, and the nearest one that it serves, which may be its only one."""
    return distinct(snapshot.branch_towns.own_town, snapshot.branch_towns.nearest)


def needed_directories(snapshot: Snapshot) -> Ints:
    """Return the directories on which a customer has been given a pin."""
    return distinct(snapshot.pins.directory[among(snapshot.pins.customer, _active_customers(snapshot))])


def _active_customers(snapshot: Snapshot) -> Ints:
    return snapshot.sites.id[snapshot.sites.active & ~snapshot.sites.is_directory]
