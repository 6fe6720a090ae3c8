"""Loads a model and renders one segment. Takes and returns tensors; knows nothing of Celery, SQL or storage."""
