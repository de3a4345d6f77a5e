"""Recipes: the tables of well-known suites, by name. `tables/` has one file for each."""
