"""The work of each stage, in a file of its own."""
