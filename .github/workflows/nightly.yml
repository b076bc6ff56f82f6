name: Nightly fuzzing

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seconds:
        description: How long each shard runs
        default: "1800"
      accept:
        description: Make this llc the baseline even if it has regressions
        type: boolean

permissions:
  contents: read

env:
  LLVM_REPOSITORY: llvm/llvm-project
  LLVM_REF: main

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install the build's packages
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential ca-certificates curl git libclang-dev libz3-dev pkg-config
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo build --release --locked -p negzero
      - uses: actions/upload-artifact@v4
        with:
          name: negzero
          path: target/release/negzero
      # Here and not in the shards, which must all start from the same weights.
      - name: Fetch the weights that the last run left
        uses: actions/cache/restore@v4
        with:
          path: weights.json
          key: weights-${{ github.run_id }}
          restore-keys: weights-
      - name: Fetch its corpus
        uses: actions/cache/restore@v4
        with:
          path: kept
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - name: Pack the corpus, which has many small files
        run: mkdir -p kept && tar czf kept.tar.gz kept
      - name: Start from the default weights if there are none
        run: test -f weights.json || echo '{}' > weights.json
      - uses: actions/upload-artifact@v4
        with:
          name: weights
          path: |
            weights.json
            kept.tar.gz

  llc:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install the build's packages
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential ca-certificates ccache cmake git ninja-build python3
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.LLVM_REPOSITORY }}
          ref: ${{ env.LLVM_REF }}
      - uses: actions/cache@v4
        with:
          path: ccache
          key: ccache-${{ github.run_id }}
          restore-keys: ccache-
      - name: Build llc
        run: |
          export CCACHE_DIR="$PWD/ccache"
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_TARGETS_TO_BUILD=AMDGPU -DLLVM_CCACHE_BUILD=ON
          ninja -C build llc
          mkdir tonight && cp build/bin/llc tonight
      - name: Fetch the llc of the last green night
        uses: actions/cache/restore@v4
        with:
          path: baseline
          key: baseline-${{ github.run_id }}
          restore-keys: baseline-
      - name: Start from this llc if there is none
        run: test -d baseline || cp -r tonight baseline
      - uses: actions/upload-artifact@v4
        with:
          name: compilers
          path: |
            tonight
            baseline

  lemmas:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Z3
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates libz3-4
      - uses: actions/download-artifact@v4
        with:
          name: negzero
      - name: Prove every lemma, the slow ones too
        run: chmod +x negzero && ./negzero lemmas --all

  fuzz:
    needs: [build, llc]
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - name: Install Z3
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates libz3-4
      - uses: actions/download-artifact@v4
        with:
          pattern: "{negzero,weights,compilers}"
          merge-multiple: true
      - name: Fuzz
        env:
          SHARD: ${{ strategy.job-index }}
          SHARDS: ${{ strategy.job-total }}
          DURATION: ${{ inputs.seconds || '1800' }}
        run: |
          chmod +x negzero tonight/llc baseline/llc
          tar xzf kept.tar.gz
          ./negzero fuzz --llc tonight/llc --baseline baseline/llc --seed "$GITHUB_RUN_ID" \
            --time "$DURATION" --shard "$SHARD/$SHARDS" --weights weights.json --corpus kept \
            --out "results/shard-$SHARD"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: results/shard-${{ matrix.shard }}

  # A regression keeps the job red until it is fixed or accepted.
  advance:
    needs: [llc, fuzz]
    if: ${{ !cancelled() && needs.llc.result == 'success' && (needs.fuzz.result == 'success' || inputs.accept) }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates
      - uses: actions/download-artifact@v4
        with:
          name: compilers
      - name: Make this llc the next baseline
        run: rm -r baseline && mv tonight baseline
      - uses: actions/cache/save@v4
        with:
          path: baseline
          key: baseline-${{ github.run_id }}

  report:
    needs: [build, llc, fuzz]
    if: ${{ !cancelled() && needs.build.result == 'success' && needs.llc.result == 'success' }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Z3
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates libz3-4
      - uses: actions/download-artifact@v4
        with:
          name: negzero
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: results
      - name: Keep the weights for the next run
        run: cp results/shard-0/weights.json weights.json
        continue-on-error: true
      - uses: actions/cache/save@v4
        with:
          path: weights.json
          key: weights-${{ github.run_id }}
      - name: Keep the corpus for the next run
        run: mkdir kept && find results -path '*/corpus/*.ll' -exec mv -t kept {} +
      - uses: actions/cache/save@v4
        with:
          path: kept
          key: corpus-${{ github.run_id }}
      - name: Fetch the last run's results
        uses: actions/cache/restore@v4
        with:
          path: last
          key: results-${{ github.run_id }}
          restore-keys: results-
      - name: Merge the shards
        shell: bash
        run: |
          chmod +x negzero
          shopt -s nullglob
          last=(last/shard-*/run.json)
          last=("${last[@]%/run.json}")
          ./negzero report results/shard-* "${last[@]/#/--since=}" --out report
      - name: Keep these results for the next run
        if: ${{ !cancelled() }}
        run: rm -rf last && cp -r results last
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: last
          key: results-${{ github.run_id }}
      - name: Write the job summary
        if: always()
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
