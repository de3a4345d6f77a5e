"""Reads the variables of the Test Execution Protocol."""

from collections.abc import Mapping
from pathlib import Path

from testdriver.adapters.errors import RunnerError, Status
from testdriver.adapters.log import Log
from testdriver.adapters.model import Entry, Request
from testdriver.core.errors import DataError
from testdriver.files.reading import read_text

VERSION = "0.1.0"
VARIABLES = (
    "TEP_VERSION",
    "TEP_TESTS_TO_RUN",
    "TEP_TESTS_TO_RUN_FILE",
    "TEP_REPORT_FORMAT",
    "TEP_LOG_FILE_NAME",
    "TEP_TEST_REPORT_FILE_NAME",
    "TEP_TEST_REPORT_OUTPUT_DIR",
    "TEP_REPORT_OUTPUT_DIR",
)


def parse_entries(text: str, source: str) -> list[Entry]:
    entries = []
    for written in filter(None, text.split("|")):
        file, suite, name = (part or None for part in ["", "", *written.split("#")][-3:])
        entries.append(Entry(name, suite, file))
    if (text and not entries) or Entry(None) in entries or "\0" in text:
        hint = "Write test, suite#test, file#suite#test or file##test, with | between entries."
        raise RunnerError(Status.BAD_PROTOCOL, f"{source}: an entry does not name a test", hint)
    return entries


def _read_list(path: Path) -> list[Entry]:
    try:
        lines = read_text(path).split("\n")
    except DataError as error:
        raise RunnerError(Status.RUNNER_FAILED, f"cannot read TEP_TESTS_TO_RUN_FILE {error.message}") from None
    return [entry for number, line in enumerate(lines, 1) for entry in parse_entries(line.strip(), f"{path}:{number}")]


def _entries(variables: Mapping[str, str], log: Log) -> list[Entry]:
    listed, list_file = variables.get("TEP_TESTS_TO_RUN", ""), variables.get("TEP_TESTS_TO_RUN_FILE")
    if not list_file:
        return parse_entries(listed, "TEP_TESTS_TO_RUN")
    if listed:
        log.say("warn", "TEP_TESTS_TO_RUN is ignored, because TEP_TESTS_TO_RUN_FILE is set.")
    entries = _read_list(Path(list_file))
    if not entries:
        log.say("warn", f"{list_file} names no test, so all tests run.")
    return entries


def read_request(environment: Mapping[str, str], log: Log) -> Request:
    log.event("PROTOCOL_READ_START")
    variables = {name: environment[name] for name in VARIABLES if name in environment}
    log.event("PROTOCOL_READ_END")
    log.event("DISCOVERED_PROTOCOL_ENV_VARS", variables, "DEBUG")
    version = variables.get("TEP_VERSION", VERSION)
    if "TEP_VERSION" not in variables:
        log.say("warn", f"TEP_VERSION is not set; assuming {VERSION}.")
    if version != VERSION:
        raise RunnerError(Status.BAD_VERSION, f"TEP_VERSION is '{version}', but only {VERSION} is supported")
    log.event("PROTOCOL_VERSION", version, "DEBUG")
    folder = variables.get("TEP_TEST_REPORT_OUTPUT_DIR") or variables.get("TEP_REPORT_OUTPUT_DIR")
    name, report_format = variables.get("TEP_TEST_REPORT_FILE_NAME"), variables.get("TEP_REPORT_FORMAT")
    if (folder or name) and not report_format:
        log.say("warn", "No report is written unless TEP_REPORT_FORMAT is 'default'.")
    return Request(tuple(_entries(variables, log)), report_format or None, Path(folder or ""), name or None)
