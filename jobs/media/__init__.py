"""Encodes segments and joins them."""
