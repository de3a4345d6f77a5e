# What the scripts of versions.d share. Each tests in an environment of its own, so it can be run alone.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
TOOLS=${TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/testdriver-ci}
unset PYTHONDONTWRITEBYTECODE
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m pip install -q --target "$work/uv" 'uv>=0.13'
uv() { "$work/uv/bin/uv" --quiet "$@"; }

# test_with PYTHON [options of `uv pip install`]
test_with() {
  uv venv --python "$1" "$work/venv"
  uv pip install --python "$work/venv" "${@:2}" --editable '.[test]'
  "$work/venv/bin/python" --version
  grep ^tests/ .ci/versions-tests | xargs -d '\n' "$work/venv/bin/pytest" -q -p no:cacheprovider --basetemp "$work/tmp"
}
