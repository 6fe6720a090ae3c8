"""The local stack, which runs every role on one machine."""
