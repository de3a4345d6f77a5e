"""Runs sequences: the outcomes of one, the values that its steps save, the process that gets it, and blame."""
