"""Known issues: failures that do not fail a run, and the passes that a run must not lose.

`file.py` reads a TOML file into the types of `issues.py` and `passed.py`; `migration.py` brings an older file into
today's form first. `review.py` holds the issues against a run, and `passed.py` the passes. `accept.py` decides how
the file must change to agree with a run, and `text.py` makes those changes while it keeps comments and layout.
"""
