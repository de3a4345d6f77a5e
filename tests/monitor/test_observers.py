import gzip
import http.client
import signal
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from lxml import etree
from support import cli, outcomes_of, results_of, wait_until
from support.monitors import Checked, event, prop, served_at, started, write_properties
from support.scripted import run_scripted, sound_tests
from support.servers import ALWAYS_FAILING, listening, websocket_server
from websockets.sync.client import connect

from testdriver.monitor.traffic.messages import Broken, serialize
from testdriver.monitor.traffic.observed import Observer

pytestmark = pytest.mark.slow

ECHOED = prop(
    event("test", a="label", said="say"),
    event("reply", "b == a and r == said", b="label", r="result"),
    distance="unbounded",
)
STEP_CLIENT = """
from testdriver.steps import StepClient
client = StepClient("only")
client.step("it works")(lambda: None)
client.run()
"""


def traced(path="trace.xml"):
    return list(etree.parse(path).getroot())


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/die"):
            self.close_connection = True
            return
        self.send_response(201)
        for name in ("Content-Type", "Content-Encoding"):
            if self.headers[name]:
                self.send_header(name, self.headers[name])
        self.send_header("X-Seen", f"{self.headers['Host']} {self.path}")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))

    def log_message(self, *arguments):
        pass


@contextmanager
def http_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def post(connection, path, body, **headers):
    connection.request("POST", path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def test_a_data_driven_run_is_checked_and_its_trace_gives_the_same_verdicts():
    never = prop(event("test", "s == 'v1'", s="say"), event("reply"), name="never", type="negative", distance=9)
    properties = write_properties(ECHOED, never)
    done, results = run_scripted(sound_tests(3), "--properties", properties, "--trace", "out/trace.xml")
    wanted = {"p (pass 1)": "pass", "p (pass 2)": "pass", "p (pass 3)": "pass", "never (fail 1)": "fail"}
    assert {label: result["outcome"] for label, result in results.items() if result["executor"] == "monitor"} == wanted
    assert (done.returncode, len(results)) == (1, 7)
    first = traced("out/trace.xml")[0]
    assert [first.get(name) for name in ("source", "destination", "type")] == ["driver", "executor", "demo"]
    cli("monitor", "local", properties, "out/trace.xml", "--out", "again")
    assert outcomes_of("again") == wanted


def test_under_faults_the_monitor_sees_the_tests_that_were_sent_again():
    options = ("--properties", write_properties(ECHOED), "--trace", "trace.xml", "--failure-model", "(42, 1, 1)")
    done, results = run_scripted(sound_tests(1500), *options)
    names = [message.get("name") for message in traced()]
    assert names.count("test") > names.count("reply") == 1500
    assert (done.returncode, len(results)) == (0, 1500 + names.count("test"))
    assert {result["outcome"] for result in results.values()} == {"pass"}


def test_a_resumed_run_adds_to_its_trace():
    run_scripted(sound_tests(2), "--trace", "trace.xml")
    assert cli("--resume", "run").returncode == 0
    assert Checked(ECHOED, Path("trace.xml").read_bytes()).verdicts == ["pass@1", "pass@2"]


def test_bad_properties_stop_a_run_before_it_starts():
    done = cli("--exec", "touch ran", "--properties", write_properties(prop("", "", type="pos")))
    assert (done.returncode, Path("ran").exists()) == (2, False)
    assert "properties.xml:2" in done.stderr


def test_a_scenario_run_is_checked():
    Path("client.py").write_text(STEP_CLIENT)
    Path("a.feature").write_text("Feature: F\n  Scenario: S\n    Given it works\n")
    succeeds = prop(event("EXECUTE_STEP", a="executionId"), event("STEP_SUCCEEDED", "a == b", b="executionId"))
    options = ("--port", 0, "--properties", write_properties(succeeds), "--out", "run")
    done = cli("scenarios", "a.feature", "--client", f"{sys.executable} client.py", *options)
    assert done.returncode == 0, done.stderr
    assert outcomes_of("run") == {"S": "pass", "p (pass 1)": "pass"}


def test_websocket_messages_reach_a_local_tester_live():
    properties = write_properties(prop(event("buy", header={"source": "shop"}, a="n"), event("buy", "a == b", b="n")))
    with websocket_server() as url, listening("proxy", "--to", url, "--observe", 0, "--parties", "shop,bank") as proxy:
        with connect(proxy.url, proxy=None) as client:
            for frame in ('{"type": "buy", "n": 1}', "plain", b"\xff"):
                client.send(frame)
                assert client.recv() == frame
        with started("monitor", "local", properties, served_at(proxy), "--out", "run") as tester:
            wait_until(lambda: ">pass<" in tester.output)
            proxy.stop()
            assert tester.process.wait(60) == 0
    assert outcomes_of("run") == {"p (pass 1)": "pass"}


def test_http_passes_unchanged_and_its_bodies_are_observed():
    soap = b'<s:Envelope xmlns:s="urn:s"><s:Body><book><n>2</n></book></s:Body></s:Envelope>'
    packed = gzip.compress(b'{"n": 3}')
    answered = prop(event("", header={"direction": "reception"}), event("", "s == 201", s="@status"))
    options = ("--properties", write_properties(answered), "--trace", "trace.xml", "--max-message", 999, "--out", "run")
    with http_server() as server, listening("proxy", "--to", f"http://{server}/base", *options) as proxy:
        with closing(http.client.HTTPConnection("127.0.0.1", proxy.port)) as client:
            status, body, headers = post(client, "/die?no", iter([b'{"n"', b": 1}"]))
            assert (status, body, headers["X-Seen"]) == (201, b'{"n": 1}', f"{server} /base/die?no")
            assert post(client, "/soap", soap, Content_Type="text/xml; charset=utf-8")[1] == soap
            assert post(client, "/a/b", packed, Content_Type="application/json", Content_Encoding="gzip")[1] == packed
            assert post(client, "/die", b"x")[0] == 502
            assert post(client, "/large", b"x" * 1000)[0] == 413
            assert post(client, "/", b"x", Origin="https://example.org")[0] == 403
        assert proxy.stop(signal.SIGTERM) == 0
    assert [(message.get("name"), message.findtext(".//n")) for message in traced()] == [
        *(("die", "1"), ("dieResponse", "1"), ("book", "2"), ("book", "2")),
        *(("a/b", "3"), ("a/bResponse", "3"), ("die", None)),
    ]
    assert [result["outcome"] for result in results_of("run")] == ["pass"] * 3 + ["inconclusive"]


def test_a_dropped_http_request_is_not_answered():
    options = ("--failure-model", ALWAYS_FAILING, "--out", "run")
    with (
        http_server() as server,
        listening("proxy", "--to", f"http://{server}", *options) as proxy,
        closing(http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=0.3)) as client,
    ):
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                post(client, "/a", b"x")
        wait_until(lambda: '"topic":"fault",' in Path("run/run.jsonl").read_text())


@pytest.mark.parametrize(
    ("body", "media_type", "wanted"),
    [
        (b'<message name="own" time="9"><a/></message>', None, '<message name="own" time="1"><a/></message>'),
        (b"\n<order><n>1</n></order>", None, '<message name="order" time="1"><order><n>1</n></order></message>'),
        (b'{"method": "add"}', None, '<message name="add" time="1"><method>add</method></message>'),
        (b"[1]", None, '<message name="x" time="1"><item>1</item></message>'),
        (b"<p>a", "text/html", '<message name="x" time="1"><text>&lt;p&gt;a</text></message>'),
        (b"\xff", "image/png", '<message name="x" time="1"><binary>/w==</binary></message>'),
        (b"", "application/json", '<message name="x" time="1"/>'),
    ],
)
def test_bodies_become_messages(body, media_type, wanted):
    assert serialize(*Observer().read({"name": "x", "time": "1"}, body, media_type, True)) == wanted


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"a": ', "invalid JSON"),
        (b"<a>", "Premature end"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "DOCTYPE"),
        (b"<a>" * 255 + b"</a>" * 255, "nested more than 255"),
        (b"x" * (9 << 20), "larger than"),
    ],
    ids=range(5),
)
def test_bodies_that_cannot_be_read_are_broken_messages(body, words):
    broken = Observer().read({"name": "x"}, body, None, False)
    assert isinstance(broken, Broken)
    assert words in broken.problem
