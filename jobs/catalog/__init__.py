"""The models that a request may name, and what each family can do. Nothing here needs torch."""
