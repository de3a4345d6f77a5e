"""Checks properties against a model of a service, with Z3."""
