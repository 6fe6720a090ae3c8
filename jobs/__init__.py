"""Longtake. Its public surface is the REST API, the command and the settings; these modules are internal."""
