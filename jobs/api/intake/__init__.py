"""Reads the bodies and uploads of requests, and turns them into stored jobs."""
