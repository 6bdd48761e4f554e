"""The catalogue's part of the catalogue API.

`routes` are thin: `reading` turns stored rows into documents, and `writing` hands documents to `directories.service`.
A *document* is a row as JSON, with the files' columns for its fields. `schemas` gives their types.
"""
