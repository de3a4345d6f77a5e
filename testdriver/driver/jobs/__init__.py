"""Streams the tests of a run through processes, here or on a cluster, and finds the test to blame for a crash."""
