"""Makes a film from its plan."""
