"""Code in Go, Rust and Java as executors. `base.py` says how a table becomes a program."""
