"""`import --cldr`. Every test names a local mirror, so none reaches Unicode's servers."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import cli
from support.importing import SOURCES, import_all, read_suite

from testdriver.core.errors import UserError

CLDR = "/raw.githubusercontent.com/unicode-org/cldr/release-48/common"
PLURALS = f"{CLDR}/supplemental/plurals.xml"


def made_up(path):
    name = path.rpartition("/")[2]
    if name.startswith("CollationTest"):
        return SOURCES["CollationTest_SHIFTED_SHORT.txt"]
    if name.endswith("BreakTest.txt"):
        return "÷ 0071 ÷\n"
    if name == "ordinals.xml":
        return SOURCES["plurals.xml"].replace("cardinal", "ordinal")
    return SOURCES["greetings.json" if "message-format-wg" in path else name]


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = made_up(self.path).encode()
        status, length, body = self.server.special.get(self.path, (200, len(body), body))
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.special, server.address = [], {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_release_is_downloaded_and_its_versions_are_recorded(mirror):
    done = cli("import", "--cldr", "48", "--mirror", mirror.address)
    assert done.returncode == 0, done.stderr
    assert f"Downloading {mirror.address}{PLURALS}\n" in done.stderr
    assert len(set(mirror.asked)) == len(mirror.asked) == 30
    assert "/www.unicode.org/Public/17.0.0/ucd/auxiliary/LineBreakTest.txt" in mirror.asked
    assert {path.stem: read_suite(path)[0]["version"] for path in Path("suites").iterdir()} == {
        "collation": "UCA 9.9.9, ICU 78.1",
        "datetime_fmt": "CLDR 48",
        "lang_names": "CLDR 48",
        "likely_subtags": "CLDR 48",
        "message_fmt2": "LDML 48.2",
        "number_fmt": "ICU 78.1",
        "plural_rules": "CLDR 48",
        "segmenter": "Unicode 17.0.0",
    }


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((404, 0, b""), ": status 404"),
        ((200, 100, b"<a>"), ": the connection closed after 3 of 100 bytes"),
        ((200, 1 << 40, b""), ": it is larger than the limit of 128 MiB"),
        ((200, 5, b"Sorry"), ":1: invalid XML"),
    ],
)
def test_a_failed_download_names_the_address_and_writes_nothing(mirror, response, message):
    mirror.special[PLURALS] = response
    with pytest.raises(UserError) as refusal:
        import_all(cldr="48", mirror=mirror.address)
    assert f"{mirror.address}{PLURALS}{message}" in str(refusal.value)
    assert not Path("suites").exists()


def test_an_unknown_release_is_refused_before_any_download(mirror):
    with pytest.raises(UserError, match="those of 48 are"):
        import_all(cldr="12", mirror=mirror.address)
    assert mirror.asked == []


def test_a_mirror_must_be_a_web_address(tmp_path):
    with pytest.raises(UserError, match="starts with http"):
        import_all(cldr="48", mirror=tmp_path.as_uri())
