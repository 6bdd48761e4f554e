"""What the JSON APIs share: keys and their scopes, the shape of errors, and the documentation page."""
