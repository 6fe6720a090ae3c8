"""Pure functions that decide what happens to jobs: which one starts where, and what an error does to it."""
