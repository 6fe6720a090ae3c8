"""Sends videos, previews and archives."""
