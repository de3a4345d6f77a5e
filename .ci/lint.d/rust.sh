# A copy, with the library where `testdriver new` puts it.
starter=$(mktemp -d)
trap 'rm -rf "$starter"' EXIT
cp -r executors/starters/rust/. executors/rust/library executors/rustfmt.toml "$starter"
for crate in executors/rust "$starter"; do cargo fmt --all --check --manifest-path "$crate/Cargo.toml"; done

# `cargo clippy` would check ICU4X anew. As a wrapper of the compiler, it reuses the build of the set-up step.
export CARGO_TARGET_DIR="$TOOLS/icu4x-target"
for crate in executors/rust "$starter" "$starter/library"; do
  RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo rustc -q --release --manifest-path "$crate/Cargo.toml" -- \
    --deny warnings -C opt-level=0
done
