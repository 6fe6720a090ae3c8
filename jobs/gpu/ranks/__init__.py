"""Several devices on one segment. Each has a process, which is called a rank."""
