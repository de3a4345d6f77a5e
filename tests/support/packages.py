"""Small libraries for pip and npm, which install without a network."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# A build backend that needs nothing. It packs the files under `src`, and makes a module of each template.
_BACKEND = """
import pathlib, tomllib, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    pathlib.Path("left-by-the-build").touch()
    version = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["version"]
    files = {str(f.relative_to("src")): f.read_text() for f in pathlib.Path("src").rglob("*") if f.is_file()}
    return write_wheel(folder, version, {name.removesuffix(".in"): text for name, text in files.items()})
def write_wheel(folder, version, files):
    about, name = f"loud_lib-{version}.dist-info", f"loud_lib-{version}-py3-none-any.whl"
    files[f"{about}/METADATA"] = f"Metadata-Version: 2.1\\nName: Loud-Lib\\nVersion: {version}\\n"
    files[f"{about}/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[f"{about}/RECORD"] = "".join(f"{file},,\\n" for file in [*files, f"{about}/RECORD"])
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)
    return name
"""
_PYPROJECT = """[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "Loud-Lib"
version = "3.1"
"""


def python_source(method):
    return f"def loud(text):\n    if not text:\n        return None\n    return text.{method}()\n"


def node_source(method):
    return f"exports.loud = (text) => {{\n  if (!text) {{\n    return null;\n  }}\n  return text.{method}();\n}};\n"


def write_files(folder, files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def python_checkout(folder, is_built):
    """Returns the file of its code."""
    source = "src/loud/__init__.py.in" if is_built else "src/loud/__init__.py"
    write_files(folder, {"pyproject.toml": _PYPROJECT, "backend.py": _BACKEND, source: python_source("upper")})
    return Path(folder, source)


def node_checkout(folder, is_built):
    """Returns the file of its code. One that is built has a stale product of an earlier build."""
    about = {"name": "loud", "version": "3.1", "main": "src/index.js", "dependencies": {"helper": "file:../helper"}}
    files = {"src/index.js": f"{node_source('toUpperCase')}require('helper');\n"}
    if is_built:
        about |= {"main": "dist/index.js", "scripts": {"build": "cp src/index.js dist && touch left-by-the-build"}}
        files["dist/index.js"] = "exports.loud = () => 'stale';"
    write_files(folder, {"package.json": json.dumps(about), **files})
    write_files(Path(folder, "../helper"), {"package.json": '{"name": "helper", "version": "1.0.0"}', "index.js": ""})
    return Path(folder, "src/index.js")


def write_wheels(folder, methods):
    """A release of `Loud-Lib` for each version in `methods`."""
    backend = {}
    exec(_BACKEND, backend)
    Path(folder).mkdir()
    for version, method in methods.items():
        backend["write_wheel"](folder, version, {"loud.py": python_source(method)})


def _archive(version, method):
    files = {"package.json": json.dumps({"name": "loud", "version": version}), "index.js": node_source(method)}
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


@contextmanager
def npm_registry(folder, methods):
    """Serves a release of `loud` for each version in `methods`, and yields the registry's address."""
    Path(folder).mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        address, versions = f"http://127.0.0.1:{server.server_port}/", {}
        for version, method in methods.items():
            Path(folder, f"{version}.tgz").write_bytes(archive := _archive(version, method))
            integrity = f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}"
            place = {"tarball": f"{address}{version}.tgz", "integrity": integrity}
            versions[version] = {"name": "loud", "version": version, "dist": place}
        Path(folder, "loud").write_text(json.dumps({"name": "loud", "versions": versions, "dist-tags": {}}))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield address
        finally:
            server.shutdown()
