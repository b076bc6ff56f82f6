#!/bin/bash
# Builds every fuzz target but `llc`, which needs an LLVM at run time, into $OUT.
set -euo pipefail

# The image that runs the fuzzers has no Z3, so they take a copy along.
export RUSTFLAGS="${RUSTFLAGS:-} -Clink-arg=-Wl,-rpath,\$ORIGIN/lib"
cargo fuzz build --release --debug-assertions

built=fuzz/target/x86_64-unknown-linux-gnu/release
mkdir -p "$OUT/lib"
ldd "$built/prove" | awk '/libz3/ { print $3 }' | xargs -r cp -L -t "$OUT/lib"
for target in $(cargo fuzz list | grep -vx llc); do
    cp "$built/$target" "$OUT/"
    # `prove` takes the same bytes as `lower`, and any bytes will do for `rewrite`.
    [ "$target" = rewrite ] || zip -qj "$OUT/${target}_seed_corpus.zip" "corpus/fuzz/${target/prove/lower}"/*
done
