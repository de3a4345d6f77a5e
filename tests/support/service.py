"""A web service that tells what it was asked. A request's body or path can also make it misbehave.

Its arguments are a port and, for HTTPS, a file with a certificate and its key.
"""

import json
import os
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def answer(self, status, body, kind="text/plain", length=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(length or len(body)))
        self.send_header("Location", "/tell/where%20to")
        self.end_headers()
        if self.command != "HEAD" and status != 204:
            self.wfile.write(body)

    def describe(self, body):
        path, _, query = self.path.partition("?")
        return {
            "method": self.command,
            "steps": [unquote(step) for step in path.split("/")[1:]],
            "query": dict(parse_qsl(query, keep_blank_values=True)),
            "type": self.headers["Content-Type"],
            "body": body.decode("latin-1"),
            "login": self.headers["Authorization"],
            "client": self.client_address[1],
            "process": os.getpid(),
        }

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.close_connection = self.path == "/hasty" or body in (b"drop", b"cut")
        if self.path == "/early":
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        if self.path.startswith("/tell"):
            self.answer(200, json.dumps(self.describe(body)).encode(), "application/json")
        elif body == b"die":
            print("out of memory", flush=True)
            os._exit(0)
        elif body == b"hang":
            time.sleep(600)
        elif body == b"cut":
            self.answer(200, b"CUT", length=100)
        elif body == b"latin":
            self.answer(200, "é".encode("latin-1"), "text/plain; charset=iso-8859-1")
        elif body.isdigit():
            self.answer(int(body), b"no digits")
        elif body != b"drop":
            self.answer(200, body.upper())

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
if sys.argv[2:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
