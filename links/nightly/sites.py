"""What a build remembers of each site, so that the next build can tell which sites to plan."""

import json
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from links.arrays import Columns, Flags, Ints, among, distinct, find
from links.graph.formats import Format, decode_table, if_absent
from links.models import Build
from links.plan.shares import cut_passes

FORMAT = Format("A build's site state", 3)


@dataclass(frozen=True, eq=False)
class SiteState(Columns):
    """One row per active site, in order of id. It is stored in `Build.site_state`."""

    id: Ints
    inputs: Ints  # A digest of all that its plan depends on.
    most_links: Ints  # An upper bound, to size passes by.
    services: Ints = field(metadata=if_absent(0))  # The two parts of `inputs`. See `SiteInputs`.
    own: Ints = field(metadata=if_absent(0))

    @classmethod
    def of(cls, build: Build | None) -> Self:
        """Read the state that a build saved. It is empty if there is no build, or the build saved none."""
        stored = bytes(build.site_state) if build else b""
        return decode_table(cls, FORMAT.decode(_as_json(stored)).get("sites", {}))

    def to_bytes(self) -> bytes:
        return FORMAT.encode({"sites": self})

    def differences(self, other: Self, digest: str = "inputs") -> Ints:
        """Return the ids of the sites that only one side has, or that differ in the digest of this name."""
        unchanged = self.id[same_digest(self.id, getattr(self, digest), other.id, getattr(other, digest))]
        on_either_side = distinct(self.id, other.id)
        return on_either_side[~among(on_either_side, unchanged)]

    def most_links_of(self, site_ids: Ints) -> Ints:
        """Return the upper bound of each of these sites' links. It is 0 for a site that this state lacks."""
        row, found = find(self.id, site_ids)
        most_links = np.zeros(len(site_ids), np.int64)
        most_links[found] = self.most_links[row[found]]
        return most_links


def _as_json(stored: bytes) -> bytes:
    """Rewrite format 1, which was three columns of 64-bit words end to end, as a document. Others already are one."""
    # Format 1 starts with a site's id, and no id is large enough to spell these bytes.
    if stored.startswith(b'{"format"'):
        return stored
    site_ids, inputs, most_links = np.frombuffer(stored, "<i8").reshape(3, -1).tolist()
    return json.dumps({"format": 1, "sites": {"id": site_ids, "inputs": inputs, "most_links": most_links}}).encode()


def same_digest(ids: Ints, digests: Ints, other_ids: Ints, other_digests: Ints) -> Flags:
    """Say for each of `ids` whether the ascending `other_ids` have it too, with the same digest."""
    other_row, is_in_both = find(other_ids, ids)
    same = np.zeros(len(ids), bool)
    same[is_in_both] = digests[is_in_both] == other_digests[other_row[is_in_both]]
    return same


def passes_over(site_ids: Ints, *states: SiteState) -> list[Ints]:
    """Cut these ascending sites into passes of whole sites, by the largest size that any state gives each."""
    most_links = np.zeros(len(site_ids), np.int64)
    for state in states:
        most_links = np.maximum(most_links, state.most_links_of(site_ids))
    return cut_passes(site_ids, most_links)
