"""What a plugin builds on. Public API: docs/plugins.md shows how to add a row to each of testdriver's tables."""

from testdriver.core.comparisons import Comparison
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.driver.executors.base import Executor
from testdriver.reports.files import Report
from testdriver.reports.finished import FinishedRun as Run
from testdriver.suites.readers.base import Reader
from testdriver.suites.recipes.catalog import Recipe

__all__ = ["Comparison", "DataError", "Doubt", "Executor", "Reader", "Recipe", "Report", "Run"]
