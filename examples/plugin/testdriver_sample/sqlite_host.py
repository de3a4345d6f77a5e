"""The process of an `sql` executor. Its argument is the query, whose first value is the result."""

import sqlite3
import sys

from testdriver.executor import serve

database = sqlite3.connect(":memory:")
serve(
    lambda test: database.execute(sys.argv[1], test).fetchone()[0],
    platform="SQLite",
    platformVersion=sqlite3.sqlite_version,
)
