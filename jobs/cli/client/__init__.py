"""Calls the API, and sends it the files that a request names."""
