"""The `longtake` command. Commands import the server's packages only when they run, so that the client starts fast."""
