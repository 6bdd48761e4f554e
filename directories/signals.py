from django.dispatch import Signal

# Sent after a transaction that changed the catalogue commits. It is how `links` hears of a
# withdrawal without this app importing it. Its `changes` are the entries that the history got.
catalogue_changed = Signal()

# Sent when an import must know what is published. `links` answers with a `holds.Publication`, or with None.
publication_wanted = Signal()
