"""The programs of the slip test, and the tables of the executors that run them."""

# For each language, a program that makes `{text}` loud and refuses digits, and what it is swapped for. A program
# in Python or JavaScript is a function `loud`; one in sh gets the text on stdin; and `protocol.sh` is an executor.
_PROTOCOL = r"""while read -r line; do case $line in
"#VERSION") echo '{"platform": "sh"}';;
{*) echo "$line" | sed -E 's/^\{("label":"[^"]*")(.*"text":"([^"]*)")?.*/{\1,%s}/';;
esac; done
"""
_SERVICE = """import http.server, os, subprocess, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"]))
        done = subprocess.run(["sh", sys.argv[2]], input=text, stdout=subprocess.PIPE)
        self.send_response(422 if done.returncode == 1 else 200)
        self.end_headers()
        self.wfile.write(done.stdout)
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
PROGRAMS = {
    "loud.sh": {
        "sound": 'text=$(cat); case $text in *[0-9]*) exit 1;; esac; printf %s "$text" | tr a-z A-Z\n',
        "dies": "kill -9 $$\n",
        "refuses": "exit 1\n",
        "echoes": "cat\n",
        "is constant": "printf A\n",
    },
    "loud.py": {
        "sound": "def loud(text, times=1):\n    int(text.isalpha() or 'x')\n    return text.upper() * times\n",
        "dies": "raise ValueError\n",
        "refuses": "def loud(*_, **__):\n    raise ValueError\n",
        "echoes": "def loud(text, times=1):\n    return text\n",
        "is constant": "def loud(*_, **__):\n    return 'A'\n",
    },
    "loud.cjs": {
        "sound": "exports.loud = (t) => { if (/\\d/.test(t)) throw new RangeError(); return t.toUpperCase(); };",
        "dies": "throw new RangeError();",
        "refuses": "exports.loud = () => { throw new RangeError(); };",
        "echoes": "exports.loud = (text) => text;",
        "is constant": "exports.loud = () => 'A';",
    },
    "service.py": {
        "sound": _SERVICE,
        "dies": _SERVICE.replace("self.end_headers()", "os._exit(0)"),
        "refuses": _SERVICE.replace("else 200", "else 422"),
    },
    "protocol.sh": {
        "sound": _PROTOCOL % r'"result":"\U\3\E"',
        "dies": "exit 1\n",
        "refuses": _PROTOCOL % '"rejected":"no"',
        "echoes": "cat\n",
        "is constant": _PROTOCOL % '"result":"A"',
    },
}
EACH = '[executors.each]\neach = "sh loud.sh"\nstdin = "text"\nreject = [1]\n'
EACH_FILE = EACH.replace('"text"', '"input"')
PYTHON = '[executors.py]\ncall = "python:loud.py:loud"\nargs = ["text", "times"]\nrejects = ["ValueError"]\n'
NODE = '[executors.js]\ncall = "node:loud.cjs:loud"\nargs = ["text"]\nrejects = ["RangeError"]\n'
PYTHON_CODE = """[executors.py]
once = "import runpy; loud = runpy.run_path('loud.py')['loud']"
python = "loud(text)"
rejects = ["ValueError"]
"""
NODE_CODE = """[executors.js]
once = "import { loud } from './loud.cjs'"
node = "loud(text)"
rejects = ["RangeError"]
"""
GO_CODE = """[executors.go]
once = 'import ("errors"; "strings")'
go = 'if strings.ContainsAny(text, "0123456789") { return errors.New("5") }; return strings.ToUpper(text)'
"""
RUST_CODE = """[executors.rust]
rust = 'if text.contains(char::is_numeric) { Err(5) } else { Ok(text.to_uppercase()) }'
"""
JAVA_CODE = """[executors.java]
java = 'if (text.matches(".*[0-9].*")) throw new IOException(); return text.toUpperCase()'
rejects = ["IOException"]
"""
SERVICE = """[programs.api]
command = "python3 -S service.py {port} loud.sh"
port = 0

[executors.web]
http = "POST http://api/loud"
body = "{text}"
reject = [422]
"""
ROWS = '[executors.py]\nonce = "from loud import loud  # loud.py"\npython = "[[loud(sql)]]"\nrejects = ["ValueError"]\n'
COMMAND = '[executors.sh]\ncommand = "sh protocol.sh"\n'
