"""`testdriver repro`: the smallest way to show a failure again."""
