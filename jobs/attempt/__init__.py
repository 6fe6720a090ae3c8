"""One attempt at a job, from the claim to its ending. This package knows nothing of Celery."""
