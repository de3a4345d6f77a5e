"""The suite that features.py runs: addresses with their parts, which are nested JSON, in several formats."""

import csv
import json
import random
import shutil
from pathlib import Path
from typing import Any

import yaml
from measuring import ROOT

WORDS = ("news", "shop", "2024", "index.html", "Straße", "画像", "v1", "user", "a-b", "docs", "img", "en", "find")


def _test(number: int, chance: random.Random) -> dict[str, Any]:
    """About a third meet one of the bugs of `faulty` in executors/links.py."""
    scheme = "ftp" if chance.random() < 0.05 else "https"
    host, port = f"{chance.choice(WORDS[:2])}{chance.randrange(9999)}.example", chance.choice((None, None, 8080, 81))
    path = [*chance.choices(WORDS, k=chance.randint(1, 5)), *(["café"] if chance.random() < 0.15 else [])]
    pairs = [(name, "" if chance.random() < 0.12 else str(chance.randrange(999))) for name in "qn"[: number % 3]]
    query = "&".join(f"{name}={value}" for name, value in pairs)
    return {
        "name": f"{scheme}/{host}/{number}",
        "story": f"story-{number // 1000}",
        "tags": [scheme, "query" if pairs else "plain"],
        "url": f"{scheme}://{host}{f':{port}' if port else ''}/{'/'.join(path)}?{query}",
        "parts": {"host": host, "port": port, "path": path, "query": [{"name": n, "value": v} for n, v in pairs]},
        "page": "<ul>" + "".join(f'<li class="step">{step}</li>' for step in path) + "</ul>",
    }


def write_files(count: int, count_in_tree: int) -> None:
    chance = random.Random(count)
    tests = [_test(number, chance) for number in range(count)]
    shutil.copy(ROOT / "benchmarks/executors/links.py", ".")
    native = ({"label": test["name"], "url": test["url"], "verify": test["parts"]} for test in tests)
    texts = {
        "native.jsonl": "".join(f"{json.dumps(test, ensure_ascii=False)}\n" for test in native),
        "links.json": json.dumps(tests, indent=2, ensure_ascii=False),
        "links.yaml": yaml.dump(tests, Dumper=yaml.CSafeDumper, allow_unicode=True),
    }
    for number, test in enumerate(tests[:count_in_tree]):
        texts |= {f"tree/{number}.url": test["url"], f"tree/{number}.json": json.dumps(test["parts"])}
    Path("tree").mkdir()
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")
    with Path("links.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ([test["name"], test["url"], json.dumps(test["parts"])] for test in tests)
        csv.writer(file).writerows([["name", "url", "parts"], *rows])
