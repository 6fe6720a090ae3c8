"""Makes a model faster."""
