"""Checks tests and packs them into blocks, which wait in a spool or in the cache."""
