"""Plans a video."""
