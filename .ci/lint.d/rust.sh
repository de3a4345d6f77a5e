# A copy, with the library where `testdriver new` puts it.
starter=$(mktemp -d)
host=$(mktemp -d)
trap 'rm -rf "$starter" "$host"' EXIT
cp -r executors/starters/rust/. executors/rust/library executors/rustfmt.toml "$starter"
# The host too, so that its lock file is not written into the checkout.
mkdir "$host/hosts" "$host/rust"
cp -r executors/hosts/rust executors/rustfmt.toml "$host/hosts"
cp -r executors/rust/library executors/rustfmt.toml "$host/rust"
for crate in executors/rust "$starter" "$host/hosts/rust"; do cargo fmt --all --check --manifest-path "$crate/Cargo.toml"; done

# `cargo clippy` would check ICU4X anew. As a wrapper of the compiler, it reuses the build of the set-up step.
export CARGO_TARGET_DIR="$TOOLS/icu4x-target"
for crate in executors/rust "$starter" "$starter/library" "$host/hosts/rust"; do
  RUSTC_WORKSPACE_WRAPPER=clippy-driver cargo rustc -q --release --manifest-path "$crate/Cargo.toml" -- \
    --deny warnings -C opt-level=0
done
