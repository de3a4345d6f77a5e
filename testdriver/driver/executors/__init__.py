"""The kinds of executor. `kinds.py` has their table, and `base.py` what each must be able to do."""
