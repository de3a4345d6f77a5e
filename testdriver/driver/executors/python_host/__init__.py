"""The host of Python code. It runs in the user's own Python, 3.8 or later, which need not have testdriver.

So these modules import nothing from there. `main.py` loads them as a package under a name of its own.
"""
