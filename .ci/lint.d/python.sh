ruff check .
ruff format --check .
mypy
mypy --platform win32 --cache-dir .mypy_cache/win32 testdriver
mypy executors/starters/python
lint-imports >/dev/null || lint-imports
