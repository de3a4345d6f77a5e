#!/usr/bin/env bash
# Tests with every dependency at the lower bound that pyproject.toml gives it.
set -euo pipefail
# shellcheck source=.ci/versions.sh
. "$(dirname "$0")/../versions.sh"

python3 - >"$work/bounds.in" <<'PYTHON'
import sys, tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = project["optional-dependencies"]
for_users = project["dependencies"] + [each for name in extras.keys() - {"test", "lint"} for each in extras[name]]
if unbounded := [each for each in for_users if ">=" not in each]:
    sys.exit(f"pyproject.toml: no lower bound for {', '.join(unbounded)}")
print(*for_users, *(each for each in extras["test"] if ">=" in each), sep="\n")
PYTHON
uv pip compile --python python3 --resolution lowest-direct --no-deps "$work/bounds.in" -o "$work/lowest.txt" >/dev/null
grep -F '==' "$work/lowest.txt" | xargs
test_with python3 --constraint "$work/lowest.txt"
