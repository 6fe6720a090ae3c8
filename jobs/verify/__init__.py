"""`longtake verify`: tries a model on this machine, without a server."""
