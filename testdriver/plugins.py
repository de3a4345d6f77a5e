"""What a plugin builds on. Public API: docs/plugins.md shows how to add a row to each of testdriver's four tables."""

from testdriver.core.comparisons import Comparison
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.driver.executors.base import Executor
from testdriver.reports.files import Report
from testdriver.reports.finished import FinishedRun as Run
from testdriver.suites.readers.base import Reader

__all__ = ["Comparison", "DataError", "Doubt", "Executor", "Reader", "Report", "Run"]
