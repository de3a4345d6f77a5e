"""The commands for those who write suites and executors."""
