"""The compatibility site: `publish` keeps a history of runs in a folder of static files, and `bench` adds speed."""
