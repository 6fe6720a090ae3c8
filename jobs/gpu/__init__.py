"""Loads a model and renders one segment. It takes and returns tensors, and knows nothing of Celery, SQL or storage."""
