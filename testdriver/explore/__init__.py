"""`testdriver explore`: makes new inputs from a suite, and finds those on which executors disagree."""
