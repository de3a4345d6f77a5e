"""Programs as they are: links that speak the protocol on behalf of a command, a function or a chain of two."""
