"""Backing up an installation into a folder, and restoring it. docs/backup.md describes both."""
