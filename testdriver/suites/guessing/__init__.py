"""Guesses the `[suites.NAME]` tables for files of unknown shape. A guess is shown or written down, and never runs."""
