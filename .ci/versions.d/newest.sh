#!/usr/bin/env bash
# Tests with the newest version of every dependency, on the newest Python for which they all have wheels.
set -euo pipefail
# shellcheck source=.ci/versions.sh
. "$(dirname "$0")/../versions.sh"

# orjson has no wheel for 3.15.
version=3.14
python="$TOOLS/python$version"
if [ ! -x "$python/bin/python" ]; then
  micromamba create -q -y -p "$python" --override-channels -c conda-forge "python=$version" python-gil
fi
test_with "$python/bin/python" --upgrade
