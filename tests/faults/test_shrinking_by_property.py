"""Shrinking keeps "this property fails", though the verdict has another label in each replay."""

import json
import sys
from pathlib import Path

import pytest
from support import cli
from support.monitors import write_properties

pytestmark = pytest.mark.slow

# Its receipts start from a random number, so no key comes again in a replay.
SERVER = """
import json, random, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

first, paid = random.getrandbits(40), []

class Till(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        order = self.rfile.read(int(self.headers["Content-Length"]))
        paid.append(order)
        body = json.dumps({"receipt": first + len(paid), "times": paid.count(order)}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: %d\\r\\n\\r\\n%b" % (len(body), body))

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Till).serve_forever()
"""
CLIENT = """
import os, time, urllib.request

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for order in range(30):
    while True:
        time.sleep(0.002)
        try:
            opener.open(os.environ["TESTDRIVER_URL"] + "/pay", b'{"order": %d}' % order).read()
            break
        except Exception:
            pass
"""
# A retry may overtake the response that was lost, so the request need not be the message just before.
PAID_ONCE = """<property name="once" type="negative" distance="-unbounded" key="receipt">
<context><candidateEvent><event name="payResponse"><data><receipt>receipt</receipt><times>times</times></data></event>
<predicate>times > 1</predicate></candidateEvent></context>
<consequence><candidateEvent><event name="pay"/><predicate>true</predicate></candidateEvent></consequence></property>"""


def test_one_lost_response_is_enough_to_pay_twice():
    write_properties(PAID_ONCE)
    python = json.dumps(sys.executable)
    Path("till.py").write_text(SERVER)
    Path("payer.py").write_text(CLIENT)
    Path("testdriver.toml").write_text(
        f'[programs.till]\ncommand = [{python}, "till.py", "{{port}}"]\nport = 0\n'
        f'[programs.payer]\ncommand = [{python}, "payer.py"]\n'
    )
    bursts = ["--failure-model", "(0, 20, 5)", "--failure-mode", "disconnect", "--shared-clock", "--seeds", "1..2"]
    link = ["--to", "http://till", "--client", "payer", "--properties", "properties.xml"]
    swept = cli("proxy", *link, *bursts, "--out", "sweep", "--json")
    assert swept.returncode == 1, swept.stderr

    shrunk = json.loads(cli("repro", f"sweep/seed-{json.loads(swept.stdout)['failing_seeds'][0]}", "--json").stdout)
    [fault] = shrunk["faults"]
    assert (fault["direction"], shrunk["failure"]["type"]) == ("in", "once")
