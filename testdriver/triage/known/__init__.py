"""Known issues: reading their files, holding them against a run, and `accept`."""
