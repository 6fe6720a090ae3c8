"""Reads files of jobs as people save them: workbooks, CSV, JSON, JSON Lines, or a prompt a line."""
