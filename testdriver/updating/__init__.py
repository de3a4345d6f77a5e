"""Makes expectations of a program's answers, for `run --update` and for `record`.

1. `second_try.py` runs the tests, and then once more those whose answers may be taken.
2. `expectation.py` makes the new expectation of a test from its two answers, or says why there must be none.
3. `groups.py` sorts the changes for `--review`.
4. `update.py` asks each suite how its files must change, and writes those that nobody has edited meanwhile.
"""
