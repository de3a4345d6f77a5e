"""Reads an executor's output, matches each reply to its test, and judges it. Nothing here does I/O."""
