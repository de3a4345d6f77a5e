"""Compatibility with Unicode's Data Driven Test: its flags, folders, run_config.json and output files."""
