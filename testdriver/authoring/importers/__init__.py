"""Turns publishers' test files into native suites, one module for each kind of source.

A label is made from a test's content and never from its position, so it outlives changes to other lines.
Whatever holds a test and does not become one is counted with `leave_out`; what cannot be read is an error.
"""
