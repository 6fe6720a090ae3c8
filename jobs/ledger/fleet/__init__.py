"""The workers, and how jobs get to them."""
