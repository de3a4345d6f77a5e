"""The system is known in one place. What macOS does differently is tested with stand-ins."""

import ast
import asyncio
import errno
import re
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import ROOT

from testdriver.driver.executors.toolchains import TOOLCHAINS
from testdriver.transport import chromium, posix
from testdriver.transport.link import Ended, Stderr
from testdriver.transport.tcp import TcpChannel

PACKAGE = ROOT / "testdriver"
OWN_MODULES = {
    PACKAGE / "transport" / f"{name}.py" for name in ("system", "posix", "stragglers", "windows", "windows_pipe")
}
PARTICULAR = re.compile(
    r"sys\.platform|os\.(name|uname|killpg|setsid|fork|get[e]?uid|pread|pwrite|getloadavg|sched_\w+|wait[34])"
    r"|platform\.(system|uname|mac_ver|win32_\w+)|psutil\.(WINDOWS|POSIX|LINUX|MACOS)"
    r"|select\.e?poll|signal\.SIG(?!INT$|TERM$|_)\w+|(fcntl|resource|termios|pty|pwd|msvcrt|_winapi|winreg)"
)


def particular_names(source):
    """What the code names that asks for the system, or that only one system has."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.append(f"{node.value.id}.{node.attr}")
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return sorted(filter(PARTICULAR.fullmatch, names))


def test_no_other_module_asks_which_system_it_is_on():
    sample = "import fcntl\nfrom os import name\nif sys.platform: kill(signal.SIGKILL, signal.SIGINT)"
    assert particular_names(sample) == ["fcntl", "os.name", "signal.SIGKILL", "sys.platform"]
    found = {file: particular_names(file.read_bytes()) for file in set(PACKAGE.rglob("*.py")) - OWN_MODULES}
    assert {file: names for file, names in found.items() if names} == {}


def script(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_loader_variables_get_past_a_shell_that_drops_them():
    line = posix.launch_options("printenv DYLD_LIBRARY_PATH", None, {"DYLD_LIBRARY_PATH": "/a b"})["args"]
    assert subprocess.check_output(["env", "-u", "DYLD_LIBRARY_PATH", "sh", "-c", line]) == b"/a b\n"


def test_a_browser_is_found_off_the_path(monkeypatch):
    chrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    monkeypatch.delenv(chromium.BROWSER_VARIABLE, raising=False)
    monkeypatch.setattr("shutil.which", lambda program: program if program == chrome else None)
    assert chromium.find_browser() == [chrome]


def test_chrome_is_preferred_to_a_chromium_that_may_have_no_sandbox(monkeypatch):
    script("bin/chromium", "")
    chrome = script("bin/google-chrome", "")
    monkeypatch.delenv(chromium.BROWSER_VARIABLE, raising=False)
    monkeypatch.setenv("PATH", str(chrome.parent))
    assert chromium.find_browser() == [str(chrome)]


def test_a_browser_that_dies_by_a_signal_tells_why(monkeypatch):
    dying = script("browser", "echo '[1:1:0101/000000.1:FATAL:zygote.cc(1)] No usable sandbox!' >&2; kill -KILL $$")
    monkeypatch.setenv(chromium.BROWSER_VARIABLE, str(dying))
    link, events = chromium.BrowserLink(chromium.Page("http://127.0.0.1/"), {}, {}), []
    while Ended(-9) not in events:
        events += link.receive(60)
    link.close()
    assert Stderr(b"No usable sandbox!\n") in events


@pytest.mark.parametrize(("status", "uses_keg"), [(1, True), (0, False)], ids=["a stub on PATH", "a JDK on PATH"])
def test_homebrews_java_is_used_where_no_other_works(monkeypatch, status, uses_keg):
    keg = script("brew/opt/openjdk/bin/java", "")
    script("bin/mvn", "")
    monkeypatch.setenv("PATH", str(script("bin/java", f"exit {status}").parent))
    monkeypatch.setenv("HOMEBREW_PREFIX", str(Path("brew").absolute()))
    assert TOOLCHAINS["java"].launch().words[0] == (str(keg) if uses_keg else "java")


def test_homebrews_icu_is_found_and_built_with(monkeypatch):
    keg = Path("brew/opt/icu4c/lib/pkgconfig").absolute()
    keg.mkdir(parents=True)
    for tool in ("cmake", "make", "c++"):
        script(f"bin/{tool}", "")
    asked = script("bin/pkg-config", f'[ "$PKG_CONFIG_PATH" = "/mine:{keg}" ] && echo 77.1')
    monkeypatch.setenv("PATH", str(asked.parent))
    monkeypatch.setenv("PKG_CONFIG_PATH", "/mine")
    monkeypatch.setenv("HOMEBREW_PREFIX", str(Path("brew").absolute()))
    assert TOOLCHAINS["cpp"].launch().product.environment == {"PKG_CONFIG_PATH": f"/mine:{keg}"}


def test_a_connection_that_takes_no_more_options_is_still_reset():
    writer = Mock(**{"is_closing.return_value": False})
    writer.get_extra_info("socket").setsockopt.side_effect = OSError(errno.EINVAL, "Invalid argument")
    asyncio.run(TcpChannel(Mock(), writer).close(1006))
    writer.transport.abort.assert_called_once()
