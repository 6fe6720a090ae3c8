"""Fits a model onto its device."""
