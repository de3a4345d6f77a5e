"""Examines an executor for what the driver would quietly work around.

Every probe has a process of its own and tolerates the faults that other probes look for, so one fault is one finding.
"""
