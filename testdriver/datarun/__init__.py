"""The producer that runs data suites through executors."""
