"""testdriver.toml, and the one place where options, variables, that file and defaults are weighed."""
