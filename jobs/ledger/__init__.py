"""The database, which is the truth about every job. No other package speaks SQL."""
