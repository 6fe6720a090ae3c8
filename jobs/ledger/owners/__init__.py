"""Owners, with their keys, their caps and their usage."""
