"""Jobs and batches, as clients see them."""
