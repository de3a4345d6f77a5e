"""The proxy that puts faults or an observer before a server, and the control server of `testdriver serve`."""
