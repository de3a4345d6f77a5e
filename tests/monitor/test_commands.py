import json
import signal
import socket
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from lxml import etree
from support import cli, outcomes_of, results_of, wait_until
from support.monitors import EXAMPLES, PING, book, fee, info, served_at, started, verdicts_in, write_properties
from support.servers import tcp_server

from testdriver.core.errors import UserError
from testdriver.transport.http_broadcast import Broadcast
from testdriver.transport.http_source import Source
from testdriver.transport.server_policy import ServerPolicy

pytestmark = pytest.mark.slow

GLOBAL = """<property name="g" type="{}">
<context><name>p</name></context><consequence><name>q</name></consequence></property>"""


def send(running, text):
    running.process.stdin.write(text.encode())
    running.process.stdin.flush()


def read_all(address):
    return b"".join(Source(address).chunks(60))


def answering(*parts):
    def handle(connection):
        connection.recv(65536)
        connection.sendall(b"".join(parts))

    return tcp_server(handle)


def test_verdicts_in_prop_testers_format_and_the_common_record():
    source = (EXAMPLES / "bookings.xml").as_uri()
    done = cli("monitor", "local", EXAMPLES / "fee.xml", source, "-v", "--out", "run", "--junit", "junit.xml")
    assert done.returncode == 1
    assert verdicts_in(done.stdout) == ["pass@1", "fail@3", "inconclusive@6"]
    first, *_, stat = etree.fromstring(f"<all>{done.stdout}</all>")
    assert (first.keys(), first.get("prop"), first.get("tstamp")[10]) == (["prop", "tstamp", "msg"], "fee", "T")
    assert stat.values() == ["1", "1", "1", "fee"]
    assert "fee: for each book from client to hotel" in done.stderr
    assert 'info y = "100"' in done.stderr
    assert outcomes_of("run") == {
        "fee (pass 1)": "pass",
        "fee (fail 1)": "fail",
        "fee (inconclusive 1)": "inconclusive",
    }
    assert len(etree.parse("junit.xml").findall(".//failure")) == 1


@pytest.mark.parametrize(
    ("stream", "status", "passes"),
    [(book(1) + info(50), 0, 1), (PING, 2, 0), (book(1) + info(50) + "<message>&</message>", 2, 1)],
)
def test_exit_statuses_and_json(stream, status, passes):
    done = cli("monitor", "local", write_properties(fee()), "-", "--json", stdin=stream)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["total"], summary["counts"]["pass"]) == (status, 1, passes)


def test_verdicts_come_while_the_stream_flows_and_silence_runs_out_a_time_limit():
    properties = write_properties(fee(), fee(name="quick", timeLimit=0.1))
    with started("monitor", "local", properties, "-", "--out", "run") as tester:
        send(tester, book(1) + info(50))
        wait_until(lambda: tester.output.count(">pass<") == 2)
        send(tester, book(1))
        wait_until(lambda: ">fail<" in tester.output)
        assert tester.stop() == 128 + signal.SIGINT
    assert outcomes_of("run") == {
        "p (pass 1)": "pass",
        "quick (pass 1)": "pass",
        "p (inconclusive 1)": "inconclusive",
        "quick (fail 1)": "fail",
    }


def test_keep_alives_do_not_put_off_a_time_limit():
    with started("monitor", "local", write_properties(fee(timeLimit=0.1)), "-") as tester:
        send(tester, book(1))
        for _ in range(200):
            send(tester, "<!-- still here -->\n")
            time.sleep(0.3)
            if ">fail<" in tester.output:
                break
        assert 'msg="1">fail<' in tester.output


def test_a_local_tester_that_is_interrupted_does_not_make_a_global_property_pass():
    with started("monitor", "local", write_properties(fee()), "-") as tester:
        send(tester, book(1) + info(50))
        wait_until(lambda: ">pass<" in tester.output)
        tester.stop()
        verdicts = "\n".join(line for line in tester.output.splitlines() if line.startswith("<"))
    done = cli("monitor", "global", write_properties(GLOBAL.format("negative")), "-", stdin=verdicts)
    assert (done.returncode, verdicts_in(done.stdout)) == (2, ["inconclusive"])
    assert "the local tester was interrupted before the end of stdin" in done.stderr


def test_a_latecomer_gets_the_earlier_verdicts_and_a_global_tester_combines_them():
    Path("q.xml").write_text('<message prop="q" tstamp="1" msg="1">pass</message>')
    with started("monitor", "local", write_properties(fee()), "-", "-b:0") as tester:
        address = served_at(tester)
        assert address.startswith("http://127.0.0.1:")
        with urllib.request.urlopen(address) as early:
            send(tester, book(1) + info(50))
            assert verdicts_in(early.readline().decode()) == ["pass@1"]
            assert early.headers["Content-Type"] == "application/xml"
            properties = write_properties(GLOBAL.format("positive"), path="global.xml")
            with started("monitor", "global", properties, address, "q.xml") as late:
                wait_until(lambda: ">pass<" in late.output)
                tester.process.stdin.close()
                assert (late.process.wait(60), tester.process.wait(60)) == (0, 0)
        assert "<message" not in tester.output


def test_the_verdicts_on_a_file_wait_for_a_reader():
    with started("monitor", "local", EXAMPLES / "fee.xml", EXAMPLES / "bookings.xml", "-b:0", "--wait", 99) as tester:
        assert verdicts_in(read_all(served_at(tester)).decode()) == ["pass@1", "fail@3", "inconclusive@6"]
        assert tester.process.wait(60) == 1


def test_a_tester_that_lingers_serves_one_reader_after_another():
    with started(
        "monitor", "local", EXAMPLES / "fee.xml", EXAMPLES / "bookings.xml", "-b", 0, "--linger", 999
    ) as tester:
        for _ in range(5):
            assert verdicts_in(read_all(served_at(tester)).decode()) == ["pass@1", "fail@3", "inconclusive@6"]
        assert tester.stop() == 128 + signal.SIGINT


def test_a_local_tester_that_dies_does_not_make_a_global_property_pass():
    properties = write_properties(GLOBAL.format("negative"))
    head = b"HTTP/1.1 200 OK\r\nTestdriver-Stream: 1\r\n\r\n"
    with answering(head, b'<message prop="p">pass</message>') as url:
        done = cli("monitor", "global", properties, url.replace("tcp", "http"))
    assert (done.returncode, verdicts_in(done.stdout)) == (2, ["inconclusive"])
    assert "was cut off before its end" in done.stderr


def test_an_unreachable_source_is_given_up():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        done = cli(
            "monitor", "local", write_properties(fee()), f"{address}/?token=secret", "--wait", 0.3, "--out", "run"
        )
    assert done.returncode == 2
    assert f"cannot reach {address} within 0.3 s" in done.stderr
    assert "secret" not in done.stderr + Path("run/run.jsonl").read_text()


def test_a_source_is_tried_again():
    answers = iter([b"", b"", b"HTTP/1.1 200 OK\nContent-Type: application/xml\n\n<message/>"])
    with tcp_server(lambda connection: (connection.recv(65536), connection.sendall(next(answers)))) as url:
        assert read_all(url.replace("tcp", "http")) == b"<message/>"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"HTTP/1.1 404 Not Found\r\n\r\n", "status 404"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", "cut off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n", "cut off"),
        (b"hello\r\n", "cannot read"),
    ],
)
def test_a_source_that_answers_badly(answer, words):
    with answering(answer) as url, pytest.raises(UserError, match=words):
        read_all(url.replace("tcp", "http"))


@pytest.mark.parametrize("address", ["missing.xml", ".", "ws://127.0.0.1:1", "http://", "http://127.0.0.1:port"])
def test_what_is_no_source(address):
    with pytest.raises(UserError):
        Source(address)


def test_a_broadcast_follows_the_server_policy():
    with Broadcast(ServerPolicy(token="t")) as broadcast:
        broadcast.publish("<message/>")
        broadcast.end()
        assert read_all(f"{broadcast.url}/?token=t").startswith(b"<message/>")
        with pytest.raises(UserError, match="status 401"):
            read_all(broadcast.url)
        from_a_page = urllib.request.Request(f"{broadcast.url}/?token=t", headers={"Origin": "https://example.org"})
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(from_a_page)


def test_a_reader_need_not_send_a_request():
    with Broadcast(ServerPolicy()) as broadcast:
        broadcast.publish("<message/>")
        broadcast.end()
        with socket.create_connection(("127.0.0.1", int(broadcast.url.rpartition(":")[2]))) as reader:
            assert b"\r\n\r\n<message/>" in reader.makefile("rb").read()


def test_a_monitor_in_the_config_file():
    write_properties(fee())
    Path("in.xml").write_text(book(1) + info(50))
    Path("testdriver.toml").write_text('[[monitors]]\nproperties = "properties.xml"\nsource = "in.xml"\n')
    done = cli("run", "--json")
    assert (done.returncode, json.loads(done.stdout)["total"]) == (0, 1)


def test_a_list_of_sources_in_the_config_file_is_one_stream_in_the_order_of_time():
    def at(seconds, message):
        return message.replace("<message ", f'<message time="{seconds}" ')

    write_properties(fee())
    Path("in.xml").write_text(at(1, book(1)) + at(3, book(2)))
    Path("out.xml").write_text(at(2, info(50)) + at(4, info(99)) + at(5, PING))
    Path("testdriver.toml").write_text('[[monitors]]\nproperties = "properties.xml"\nsource = ["out.xml", "in.xml"]\n')
    assert cli("run", "--out", "run").returncode == 1
    assert {result["note"]: result["outcome"] for result in results_of("run")} == {"p@1": "pass", "p@3": "fail"}


def test_xquery_is_printed():
    done = cli("monitor", "xquery", EXAMPLES / "fee.xml")
    saxon = pytest.importorskip("saxonche").PySaxonProcessor(license=False)
    query = saxon.new_xquery_processor()
    query.set_context(file_name=str(EXAMPLES / "bookings.xml"))
    verdicts = query.run_query_to_string(query_text=done.stdout).partition("?>")[2]
    assert verdicts_in(verdicts) == ["pass@1", "fail@3", "inconclusive@6"]
