"""Pure functions that turn requests, batches, branches and schedules into plans."""
