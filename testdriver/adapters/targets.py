"""The files that the TEP variables ask for, as the guard knows them.

Frameworks and universal-test-runner write the same files, and we stand in for them, so any file of the format counts.
"""

from testdriver.files.guard import FileKind

REPORT_KIND = FileKind("test report", rb"(\xef\xbb\xbf)?\s*(<\?.*?\?>\s*|<!--.*?-->\s*)*+<(testsuites?|TestRun)[\s/>]")
LOG_KIND = FileKind("log", rb'\s*\{\s*"logs"\s*:\s*\[')
