"""Run one set of test data against programs in any language."""

__version__ = "0.2.0"
