"""The local and the global tester, which turn messages into verdicts. Nothing here does I/O."""
