NEGZERO := target/release/negzero
# LLVM's own tests, for `make bench` and `make mutants`.
LLVM_TESTS ?= ../shared/llvm-tests/core
# An archive of many more, for `make bench`.
SUITE ?= ../shared/llvm-tests/suite.tar.xz
# Builds of kernels with their launch files, for `make bench`.
KERNELS ?= ../shared/kernels
# Options for libFuzzer in `make fuzz`, which otherwise runs until a failure or Ctrl-C.
FUZZ_ARGS ?=

.PHONY: run build fuzz test test-install bench bench-fuzz lemmas mutants

run: build
	@echo; echo "== A short fuzz run of the built-in compiler"
	rm -rf reports/runs/demo
	$(NEGZERO) fuzz --out reports/runs/demo --cases 300
	@echo; echo "== A proof: the built-in compiler's code is right for every input"
	$(NEGZERO) check corpus/zero-minus.ll --mcpu gfx900
	@echo; echo "== A miscompile: the code that llc 22 makes of the same function is not"
	$(NEGZERO) check corpus/zero-minus.ll --mcpu gfx900 --llc llc-22; test $$? = 1
	@echo; echo "== A HIP kernel with that bug: its first wrong element, work-item and instruction"
	scripts/install-packages.sh clang-22
	clang-22 -x hip --offload-arch=gfx942 --cuda-device-only -nogpulib -nogpuinc -O2 -S -emit-llvm examples/decay.hip -o target/decay.ll
	$(NEGZERO) check target/decay.ll --llc llc-22 --launch examples/decay.json; test $$? = 1

build:
	scripts/install-packages.sh
	cargo build --release --locked

fuzz:
	scripts/install-packages.sh
	cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
	cargo fuzz run -s none lower -- $(FUZZ_ARGS)

test:
	scripts/install-packages.sh llvm-22-tools clang-22 clang-tools-22 lld-22 z3 python3 git 'llvm-15?' 'llvm-16?' 'llvm-19?' 'chromium?'
	cargo test --workspace --locked
	if command -v chromium; then cargo test --workspace --locked --test commands -- --ignored report::; fi

test-install:
	scripts/install-packages.sh git
	scripts/test-install.sh

bench: build
	python3 scripts/bench.py $(NEGZERO) $(LLVM_TESTS) --suite $(SUITE) $(if $(BITWUZLA),--bitwuzla '$(BITWUZLA)')
	python3 scripts/bench_kernels.py $(NEGZERO) $(KERNELS)
	cargo bench --locked -p negzero-term --bench sweep

bench-fuzz: build
	cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
	python3 scripts/bench_fuzz.py $(NEGZERO)

lemmas: build
	$(NEGZERO) lemmas --all

mutants:
	scripts/install-packages.sh llvm-22
	cargo run --release --locked --example mutants 20000 $(LLVM_TESTS)/*.ll
	cargo run --release --locked --example wave_mutants 5000
