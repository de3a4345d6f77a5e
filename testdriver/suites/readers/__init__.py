"""The readers, which turn a data file into documents. `table.py` lists them."""
