#!/usr/bin/env bash
# Fails if a program written against the BASELINE commit's library might no longer build. It needs
# that commit in the clone. cargo-semver-checks is taken from the PATH, or else compiled once.
set -euo pipefail
cd "$(dirname "$0")/.."

BASELINE=4c9fe114ee0f6a06a5a874108a3f6301afda9e2d
# Each release reads the JSON of only a few versions of rustdoc.
VERSION=0.51.0
# The tool does not follow re-exports, so the crates that negzero-check takes types from are named too.
CRATES=(check prove llvm)
work=$PWD/target/api

# Writes the crates' APIs as JSON. Left to the tool, each crate would be a build of its own, without
# Cargo.lock. The two trees have the same package names, and so cannot share a target folder.
describe() {
  RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow' \
    cargo doc --quiet --locked --lib --no-deps --manifest-path "$1/Cargo.toml" --target-dir "$work/$2" "${CRATES[@]/#/--package=negzero-}"
}

rm -rf "$work/source"
mkdir -p "$work/source"
git archive "$BASELINE" | tar -x -C "$work/source"
# This type is now re-exported from negzero-process, which the tool would take for its removal.
sed -i 's/^pub struct ProcessGroup/#[doc(hidden)] &/' "$work/source/compiler/llvm/src/group.rs"
describe "$work/source" baseline
describe . current

PATH=$work/tool/bin:$PATH
if [ "$(cargo-semver-checks --version 2>/dev/null)" != "cargo-semver-checks $VERSION" ]; then
  # Optimising it would take far longer than it runs. Not --debug: its dev profile optimises too.
  CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
    cargo install --quiet --locked --root "$work/tool" "cargo-semver-checks@$VERSION"
fi

for crate in "${CRATES[@]}"; do
  cargo-semver-checks semver-checks --release-type minor \
    --baseline-rustdoc "$work/baseline/doc/negzero_$crate.json" \
    --current-rustdoc "$work/current/doc/negzero_$crate.json"
done
