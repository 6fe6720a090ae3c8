"""A job's rows, from its submit to its deletion."""
