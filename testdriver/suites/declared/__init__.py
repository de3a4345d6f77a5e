"""Suites that a `[suites.NAME]` table describes. `source.py` makes a suite of their entries, which come from:

    records.py   globs -> reader -> finding (the records in a document) -> shaping -> mapping (with marks) -> entries
    tree.py      globs -> an input file, and the files beside it -> entries

Each step accounts for all that it was given. What it cannot place becomes a doubt in the reading's `Remarks`.
"""
