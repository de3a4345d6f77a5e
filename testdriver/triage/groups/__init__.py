"""`explain`: reduces thousands of failures to a few groups, each with one likely cause."""
