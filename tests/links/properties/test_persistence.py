"""L10, and the digests that let a night skip the sites that did not change."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

from links.graph import ids
from links.graph.entries import Entries
from links.nightly.monitor import Monitor
from links.nightly.runner import Runner
from links.plan import between, planner, shares
from links.plan.digests import Faces
from links.plan.inputs import site_inputs
from links.plan.network import Network
from tests.links.properties.bridge import Names, left_out_by, planned, snapshot_of, targets_by_page
from tests.links.properties.catalogues import SEEDS, catalogues, changed
from tests.links.properties.effort import examples
from tests.links.properties.profiles import with_a_profile_changed, with_profiles


@pytest.mark.slow
@examples(50)
@given(catalogues(), st.integers(1, 1000), st.sampled_from([1, 200, 2000]), st.sampled_from([1, 1, 1, 1, 2, 3]))
def test_l10_links_do_not_depend_on_row_ids_row_order_passes_or_workers(catalogue, shuffle, pass_size, workers):
    snapshot = snapshot_of(catalogue, shuffle)
    network, names = Network(snapshot), Names(snapshot)
    order = np.argsort(network.sites.id)
    with mock.patch.object(shares, "WORK_PER_PASS", pass_size), mock.patch.object(between, "MEETINGS_AT_ONCE", 20):
        passes = shares.cut_passes(network.sites.id[order], network.most_pages()[order] * catalogue.links_per_page)
        plans = list(Runner(Monitor(), workers).run(planner.plan, network, passes))

    graph = {page: targets for one in plans for page, targets in names.graph(targets_by_page(one.links)).items()}
    assert (graph, names.pairs(two for one in plans for two in left_out_by(one))) == planned(catalogue)


def inputs_and_outputs(catalogue):
    """Per active site, its input digest and all that a build stores or reports of it."""
    snapshot = snapshot_of(catalogue)
    network = Network(snapshot)
    faces, result = Faces(network), planner.plan(network, snapshot.sites.id)
    entries = result.links.merge(Entries.of_lists(result.links.page))
    outputs = {
        site: [sorted(two for two in left_out_by(result) if two[0] == site)] for site in network.sites.id.tolist()
    }
    digests = faces.digest_pages(entries)
    for (page, targets), face, digest in zip(
        targets_by_page(entries).items(), digests.face, digests.digest, strict=True
    ):
        outputs[ids.site_of(page)].append((page, targets, face, digest))
    return dict(zip(outputs, site_inputs(network, faces, snapshot.digest()).together().tolist(), strict=True)), outputs


@pytest.mark.slow
@examples(60)
@given(catalogues(), st.lists(SEEDS, min_size=3, max_size=8, unique=True))
def test_a_site_whose_input_digest_stands_still_has_the_same_plan(catalogue, changes):
    catalogue = with_profiles(catalogue, changes[0])
    inputs, outputs = inputs_and_outputs(catalogue)
    for number, change in enumerate(changes):
        catalogue = with_a_profile_changed(catalogue, change) if number % 3 == 2 else changed(catalogue, change)
        new_inputs, new_outputs = inputs_and_outputs(catalogue)
        skipped = [site for site in inputs if inputs[site] == new_inputs.get(site)]
        if new_outputs != outputs and any(len(outputs[site]) > 1 for site in skipped):
            event("links moved, and a site with pages was skipped")
        assert {site: new_outputs[site] for site in skipped} == {site: outputs[site] for site in skipped}
        inputs, outputs = new_inputs, new_outputs
