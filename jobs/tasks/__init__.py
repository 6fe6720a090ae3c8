"""Everything that knows Celery: the app, dispatch, the worker processes and their tasks."""
