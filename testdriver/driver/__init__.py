"""Starts executors, streams tests to them, and finds the test to blame for a crash or a timeout."""
