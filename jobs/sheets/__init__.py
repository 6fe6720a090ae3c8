"""Reads files of jobs as people save them: CSV, JSON, JSON Lines, or a prompt a line."""
