"""Works out what a build would do, perhaps after a change that is not yet made. It takes no lock and stores nothing.

1. `scratch` copies the catalogue, the change is made on the copy, and a snapshot is taken of that.
2. `dry_run` plans the sites whose digests differ from the published build's, and compares, as a night does.
3. `tally` counts each site's gains and losses, and `changes` names them.

`jobs` keeps the previews that the admin runs in processes of their own.
"""
