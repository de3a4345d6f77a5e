"""What a plugin builds on. It is public API, which docs/reference/plugins.md describes."""

from testdriver.core.comparisons import Comparison
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.secrets import Content
from testdriver.driver.executors.base import Executor
from testdriver.reports.files import Report
from testdriver.reports.finished import FinishedRun as Run
from testdriver.suites.readers.base import Reader
from testdriver.suites.recipes.catalog import Recipe

__all__ = ["Comparison", "Content", "DataError", "Doubt", "Executor", "Reader", "Recipe", "Report", "Run"]
