"""The commands that run tests."""
