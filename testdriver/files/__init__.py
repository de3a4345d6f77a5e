"""Reading, writing and locking files: the one place for each."""
