"""The files that the TEP variables ask for, as the guard knows them.

Frameworks and universal-test-runner write the same files, and we stand in for them, so any file of the format counts.
"""

from testdriver.core.possessive import any_number_of
from testdriver.files.guard import FileKind

_PROLOG = any_number_of(r"<\?.*?\?>\s*|<!--.*?-->\s*").encode()
REPORT_KIND = FileKind("test report", rb"(\xef\xbb\xbf)?\s*%b<(testsuites?|TestRun)[\s/>]" % _PROLOG)
LOG_KIND = FileKind("log", rb'\s*\{\s*"logs"\s*:\s*\[')
