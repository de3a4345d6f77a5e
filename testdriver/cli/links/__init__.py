"""The commands for unreliable links."""
