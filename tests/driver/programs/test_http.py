"""`http` executors, on a real server."""

import json
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import pytest
from support import ROOT, cli, needs
from support.programs import assert_all_pass, outcomes, results_for, run_config, run_project, write_project
from support.servers import listening

from testdriver.core.commands import join_words
from testdriver.core.errors import DataError
from testdriver.transport.tcp import free_port

pytestmark = pytest.mark.slow

SERVICE = [sys.executable, str(ROOT / "tests/support/service.py")]
AWKWARD = "a&b=c/../%41 +?#\r\nX: é{text}"
FORM = "application/x-www-form-urlencoded"
MUST_BE_REFUSED = {"compare": "rejected"}


@pytest.fixture(scope="module")
def url():
    with listening(program=[*SERVICE, "0"]) as server:
        yield server.url


def asked(table, test):
    """What the service saw of the request for this test."""
    return results_for(table, {"t": {**test, "verify": "?"}})["t"]["actual"]


def test_fields_in_the_path_and_the_query_arrive_as_they_are(url):
    seen = asked(f'http = "GET {url}/tell/{{a}}/{{b}}?q={{a}}"', {"a": AWKWARD, "b": "..", "c d": 1.5})
    assert (seen["steps"], seen["query"]) == (["tell", AWKWARD, ".."], {"q": AWKWARD, "c d": "1.5"})
    assert (seen["method"], seen["body"]) == ("GET", "")


@pytest.mark.parametrize(
    ("keys", "test", "kind", "body"),
    [
        ("", {"text": "a&b"}, "text/plain; charset=utf-8", "a&b"),
        ("", {"text": {"base64": "/wA="}}, "application/octet-stream", "\xff\0"),
        ("", {"text": 'a"', "n": 2}, "application/json", '{"text":"a\\"","n":2}'),
        ('body = "{n}"', {"text": "a", "n": [2]}, "application/json", "[2]"),
        ('body = { of = ["{n}"], on = true }', {"text": "a", "n": 2}, "application/json", '{"of":[2],"on":true}'),
        (
            'headers = { content-type = "application/x-www-form-urlencoded" }',
            {"text": "a&b"},
            "application/x-www-form-urlencoded",
            "text=a%26b",
        ),
        (f'body = "{{form}}"\nheaders = {{ Content-Type = "{FORM}" }}', {"form": {"a": "b c"}}, FORM, "a=b%20c"),
    ],
)
def test_the_body(url, keys, test, kind, body):
    seen = asked(f'http = "POST {url}/tell"\n{keys}', test)
    assert (seen["type"], seen["body"]) == (kind, body)


def test_a_story_has_its_own_methods_paths_and_headers():
    steps = [
        {"method": "post", "path": "/", "body": "me", "save": {"token": "body", "at": "location"}},
        {"method": "GET", "path": "${at}?q=a b#c", "token": "${token}", "expect": "?"},
        {"method": "PUT", "path": "/tell", "body": {"n": 1}, "expect": "?"},
        {"method": "HEAD", "path": "/tell", "expect": "?"},
        {"method": "DELETE", "path": "/", "body": "204", "expect": "?"},
        {"method": "GET", "path": "/", "token": "a\r\nB: c", "expect": "?"},
        {"method": "GET /", "path": "/", "expect": "?"},
    ]
    Path("api.json").write_text(json.dumps([{"name": "story", "steps": steps}]))
    Path("testdriver.toml").write_text(f"""
        [suites.api]
        files = "api.json"
        steps = "steps"
        save = "save"
        input = ["method", "path", "token", "body"]
        expect = "expect"
        [programs.api]
        command = {json.dumps(join_words([*SERVICE, "{port}"]))}
        port = 0
        [executors.it]
        http = "{{method}} http://api{{+path}}"
        headers = {{ Authorization = "Bearer {{token}}" }}
        body = "{{body}}"
        also = ["status", "location", "ETag"]
    """)
    results = list(run_config().results())
    assert [result["outcome"] for result in results] == ["pass", *["fail"] * 4, "error", "error"]
    _, got, put, head, deleted = (result["actual"] for result in results[:5])
    parts = itemgetter("method", "steps", "query", "login", "type", "body")
    assert parts(got["body"]) == ("GET", ["tell", "where to"], {"q": "a b#c"}, "Bearer ME", None, "")
    assert parts(put["body"]) == ("PUT", ["tell"], {}, None, "application/json", '{"n":1}')
    assert (head, deleted) == tuple({"status": status, "location": "/tell/where%20to"} for status in (200, 204))


def test_an_interim_response_is_passed_over(url):
    assert_all_pass(f'http = "POST {url}/early"', {text: {"text": text, "verify": text.upper()} for text in "abc"})


def test_a_response_without_a_body_gives_null(url):
    assert_all_pass(f'http = "POST {url}/"\nresult = "data"', {"t": {"text": "204", "verify": None}})


@needs("openssl")
def test_https_takes_only_a_trusted_certificate_and_bears_closed_connections():
    making = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
    )
    subprocess.run(["openssl", *making.split()], check=True, capture_output=True)
    Path("both").write_text(Path("key").read_text() + Path("cert").read_text())
    server = f"[programs.api]\ncommand = {json.dumps(join_words([*SERVICE, '{port}', 'both']))}\nport = 0"
    tests = {str(n): {"text": "a", "verify": "A"} for n in range(30)}
    assert_all_pass(f'http = "POST https://api/hasty"\nenvironment = {{ SSL_CERT_FILE = "cert" }}\n{server}', tests)
    write_project(f'http = "POST https://api/"\n{server}', tests)
    done = cli("run")
    assert (done.returncode, "its certificate is not trusted" in done.stdout + done.stderr) == (2, True), done.stderr


def test_only_a_listed_status_is_a_rejection(url):
    tests = {text: {"text": text, **MUST_BE_REFUSED} for text in ("422", "500", "404", "302", "drop", "cut", "fine")}
    tests |= {"sound": {"text": "a", "verify": "A"}, "latin": {"text": "latin", "verify": "é"}}
    tests["half"] = {"text": "cut", "verify": "CUT"}
    tests["error wanted"] = {"text": "500", "compare": "error"}
    assert outcomes(results_for(f'http = "POST {url}/"\nreject = [400, 422]', tests)) == {
        **dict.fromkeys(["422", "sound", "latin"], "pass"),
        **dict.fromkeys(["500", "404", "302", "error wanted"], "error"),
        **dict.fromkeys(["drop", "cut", "half"], "crash"),
        "fine": "fail",
    }


def test_one_connection_serves_all_tests_and_a_part_of_the_response_can_be_the_result(url):
    tests = {str(n): {"text": "a", "verify": 0} for n in range(20)}
    results = results_for(f'http = "POST {url}/tell"\nresult = "client"', tests)
    assert len({result["actual"] for result in results.values()}) == 1
    missing = results_for(f'http = "POST {url}/tell"\nresult = "clint"', {"t": {"text": "a", "verify": None}})
    assert outcomes(missing) == {"t": "error"}


def test_a_server_may_close_a_connection_without_saying_so(url):
    assert_all_pass(f'http = "POST {url}/hasty"', {str(n): {"text": "a", "verify": "A"} for n in range(200)})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('http = "POST http://127.0.0.1:{port}/"', "Start the service"),
        ('http = "POST {url}/"\nheaders = {{ A = "${{NOT_SET}}" }}', "'NOT_SET' is not set"),
    ],
)
def test_a_service_that_cannot_be_asked_is_named(url, table, cause):
    write_project(table.format(url=url, port=free_port()), {"t": {"text": "1", **MUST_BE_REFUSED}})
    done = cli("run")
    assert (done.returncode, cause in done.stdout + done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    "table",
    [
        'http = "http://127.0.0.1:1/"',
        'http = "GET http://{host}/"',
        """http = "POST http://127.0.0.1:1/"\nbody = '{"text": "{text}"}'""",
        'http = "POST http://127.0.0.1:1/"\nbody = { text = "text" }',
        'http = "GET http://127.0.0.1:{text}"',
        'http = "POST http://127.0.0.1:1/"\nheaders = { "A: b" = "c" }',
        'http = "POST http://127.0.0.1:1/"\nreject = [200]',
    ],
)
def test_a_table_that_could_send_the_wrong_request_is_refused(table):
    with pytest.raises(DataError, match=r"testdriver\.toml:\d"):
        run_project(table, {"t": {"text": "a", "verify": "A"}})


@pytest.mark.parametrize(
    "table",
    [
        'http = "POST {url}/tell"\nheaders = {{ Authorization = "Bearer ${{CREW}}" }}',
        'http = "POST {url}/tell"\nheaders = {{ Authorization = "Bearer {secret}" }}',
        'http = "POST {url}/tell?api_key={secret}"',
        'http = "POST {url}/tell/{secret}/x"',
        'http = "POST {url}/tell?who=${{CREW}}"',
        'http = "POST {url}/tell"\nbody = {{ text = "{{text}}", password = "{secret}" }}',
    ],
)
def test_a_secret_reaches_the_service_and_no_file(url, table):
    secret = "CANARY7q3w9e1r"
    write_project(table.format(url=url, secret=secret), {"t": {"text": "a", "verify": "?"}})
    done = cli("run", "--out", "out/run", "--html", "out/r.html", "--junit", "out/r.xml", env={"CREW": secret})
    assert done.returncode == 1, done.stderr
    shown = cli("results", "out/run").stdout
    assert "«" in json.dumps(json.loads(shown)["actual"], ensure_ascii=False)
    assert secret not in shown
    assert [file for file in Path("out").rglob("*") if file.is_file() and secret.encode() in file.read_bytes()] == []


@needs("curl")
def test_the_repro_line_sends_the_same_request(url):
    write_project(f'http = "POST {url}/tell/{{a}}"', {"t": {"a": AWKWARD, "text": AWKWARD + "'\0", "verify": "?"}})
    cli("run", "--out", "run")
    [found] = json.loads(cli("repro", "run", "--json", "--no-search").stdout)["reproductions"]
    printed = subprocess.run(found["command"], shell=True, capture_output=True, text=True).stdout
    seen = json.loads(printed.rpartition("\n\n")[2])
    assert (seen["steps"], seen["body"].encode("latin-1").decode()) == (["tell", AWKWARD], AWKWARD + "'\0")
