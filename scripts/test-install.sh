#!/usr/bin/env bash
# Installs the last commit from its git repository and from its packaged crates, and runs each
# copy outside the checkout. Arguments, such as --debug, go to `cargo install`.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
declare -r checkout work
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$checkout/target/install

try() (
  mkdir "$work/$1/trial" && cd "$work/$1/trial"
  PATH=$work/$1/bin:$PATH
  cat >a.ll <<'TEST'
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; CHECK-LABEL: f:
; CHECK: ; %bb.0:
; CHECK-NEXT: v_xor_b32_e32 v0, 0x80000000, v0
; CHECK-NEXT: s_setpc_b64 s[30:31]
define float @f(float %x) {
  %y = fneg float %x
  ret float %y
}
TEST
  negzero check a.ll --mcpu gfx900 --strict
  negzero lit a.ll --strict
  negzero fuzz --out run --cases 24
  negzero report run --out report
  test -s report/index.html
  echo "The install from $1 works."
)

cd "$work"
cargo install --locked --git "file://$checkout" --root git "$@" negzero
try git

cargo package --manifest-path "$checkout/Cargo.toml" --workspace --no-verify --locked
declare -a patches=()
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar -xf "$crate"
  folder=$(basename "$crate" .crate)
  name=${folder%-*}
  if [ "$name" = negzero ]; then
    program=$folder
  else
    patches+=(--config "patch.crates-io.$name.path='$work/$folder'")
  fi
done
cargo install --path "$program" --root packages "${patches[@]}" "$@"
try packages
