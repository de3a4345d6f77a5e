"""The library that features.py tests. It takes an address apart, once rightly and once with three bugs."""

import json
import sys
from typing import Any
from urllib.parse import parse_qsl, urlsplit


def parse(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    query = [{"name": name, "value": value} for name, value in parse_qsl(parts.query, keep_blank_values=True)]
    return {"host": parts.hostname, "port": parts.port, "path": parts.path.split("/")[1:], "query": query}


def faulty(url: str) -> dict[str, Any]:
    parsed = parse(url)
    if url.startswith("ftp:"):
        raise ValueError(f"unknown scheme in {url}")
    parsed["path"] = [step.replace("é", "e") for step in parsed["path"]]
    parsed["query"] = [pair for pair in parsed["query"] if pair["value"]]
    return parsed


def page(url: str) -> str:
    return "<ul>\n" + "".join(f"<li class='step'>{step}</li>\n" for step in faulty(url)["path"]) + "</ul>\n"


def judge(test: dict[str, Any], expected: Any, actual: Any) -> bool:
    return bool(expected == actual)


if __name__ == "__main__":
    print(json.dumps(parse(sys.stdin.read())))
