"""Brings a restored database up to date."""
