"""The one life of a run: prepare, record, attach, judge, report."""
