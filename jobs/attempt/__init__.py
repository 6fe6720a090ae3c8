"""One attempt at a job, from the claim to its ending. Knows nothing of Celery."""
