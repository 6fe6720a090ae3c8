"""Reads users' images and videos, encodes segments, and joins them."""
