"""What the database knows of the storage, and what it copies there."""
