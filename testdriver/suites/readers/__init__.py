"""The readers, which turn a data file into documents. `formats.py` lists them."""
