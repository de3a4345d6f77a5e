# What must work on every system. The whole check, with all toolchains, is .ci/run.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[test]"
      - name: The bundled suites
        run: testdriver run --exec python
      - name: Each producer, and misbehaving executors
        run: pytest -n 2 tests/portable tests/driver/test_survival.py
      - name: Signals and a real browser
        if: runner.os != 'Windows'
        run: pytest tests/driver/test_stopping.py::test_a_signal tests/driver/test_chromium_executor.py
