"""The REST API. It keeps no state, so any number of processes may serve it."""
