# Builds the bundled executors as a user's first run does, so that the tests find them in the cache.
if [ ! -d "$TOOLS/icu/lib/pkgconfig" ]; then
  micromamba create -q -y -p "$TOOLS/icu" --override-channels -c conda-forge icu=78
fi
# The oldest Python for a `call`, and for a copy of testdriver.executor.
if [ ! -x "$TOOLS/python3.8/bin/python3" ]; then
  micromamba create -q -y -p "$TOOLS/python3.8" --override-channels -c conda-forge python=3.8
fi
npm install --silent --no-audit --no-fund --prefix "$TOOLS/cldr-core" cldr-core@48

runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT
build() { testdriver --exec "$1" --type list_fmt --out "$(mktemp -d -p "$runs")" >/dev/null; }

# The Rust lint reuses this folder.
CARGO_TARGET_DIR="$TOOLS/icu4x-target" build rust &
rust=$!
build java
export CXXFLAGS=-Werror
build cpp
PKG_CONFIG_PATH="$TOOLS/icu/lib/pkgconfig" build cpp
wait "$rust"
