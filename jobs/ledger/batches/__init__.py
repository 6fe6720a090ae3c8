"""Batches: their shots and takes, the revisions that change those, and what steers a batch as a whole."""
