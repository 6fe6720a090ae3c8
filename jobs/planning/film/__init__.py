"""Plans a film."""
