#!/bin/sh
# Runs rustc. `cargo fuzz` instruments every crate, and stable Cargo has no flags for one package.
# So this takes the coverage off all but the compiler's crates, which are what is under test.
case "$*" in
*sancov*) ;;
*) exec "$@" ;;
esac

case "${CARGO_PKG_NAME-} $*" in
negzero-llvm\ * | negzero-fuzz\ * | *'feature="fuzz-coverage"'*) exec "$@" ;;
# The mutator works on IR, and has no use for the operands of comparisons.
negzero-backend\ * | negzero-ir\ * | negzero-isa\ *) unwanted='*sanitizer-coverage-trace-compares' ;;
negzero-*) unwanted='-C*san*cov*' ;;
# The SAT solver's own assertions are slow, and no test of this project.
*) unwanted='-C*san*cov*' also=-Cdebug-assertions ;;
esac

for argument; do
  shift
  # shellcheck disable=SC2254
  case "$argument" in
  $unwanted | "${also-$unwanted}") ;;
  *) set -- "$@" "$argument" ;;
  esac
done
exec "$@"
