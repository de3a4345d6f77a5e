"""Suites that a `[suites.NAME]` table describes, and that are read where they lie."""
