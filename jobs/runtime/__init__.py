"""What every server process needs: its services, scratch space, collection and background threads."""
