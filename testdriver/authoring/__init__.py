"""Tools for those who write suites and executors: `import`, `new`, `record`, `validate`, `list`."""
