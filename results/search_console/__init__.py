"""Google Search Console's figures.

`browser`, `bigquery` and `api` each read one source into a `staging.Staging`. `importing` then finds the page of
each URL, and has `storing` write it all in one transaction. `figures` reads what is stored.
"""
