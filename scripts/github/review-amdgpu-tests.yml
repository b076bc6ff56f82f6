# Copy this into .github/workflows/ of a fork of LLVM, and set the repository variable
# NEGZERO_REPOSITORY to the OWNER/NAME of negzero's repository. It needs no build of LLVM.
name: Review AMDGPU tests

on:
  pull_request:
    paths:
      - llvm/test/CodeGen/AMDGPU/**

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install the packages
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential ca-certificates curl git libclang-dev libz3-dev pkg-config
      # The commit is the pull request's merge, so its first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
          sparse-checkout: |
            cmake/Modules
            llvm/test/CodeGen/AMDGPU
      - uses: actions/checkout@v4
        id: negzero
        with:
          repository: ${{ vars.NEGZERO_REPOSITORY }}
          path: negzero
          persist-credentials: false
      - uses: actions/cache@v4
        id: built
        with:
          path: negzero/target/release/negzero
          key: negzero-${{ steps.negzero.outputs.commit }}
      - uses: dtolnay/rust-toolchain@stable
        if: steps.built.outputs.cache-hit != 'true'
      - name: Build negzero
        if: steps.built.outputs.cache-hit != 'true'
        run: cargo build --release --locked --manifest-path negzero/Cargo.toml -p negzero
      - name: Check the code that the patch changes
        shell: bash
        run: |
          git config --global --add safe.directory "$PWD"
          major=$(sed -n 's/.*set(LLVM_VERSION_MAJOR \([0-9]*\)).*/\1/p' cmake/Modules/LLVMVersion.cmake)
          mapfile -d '' tests < <(git diff -z --name-only --diff-filter=d HEAD^ -- 'llvm/test/CodeGen/AMDGPU/*.ll' 'llvm/test/CodeGen/AMDGPU/*.mir')
          [ "${#tests[@]}" -gt 0 ] || exit 0
          # Status 3 says that nothing could be checked, and the annotations name each such body.
          negzero/target/release/negzero lit "${tests[@]}" --base HEAD^ --llvm "$major" --github || [ $? = 3 ]
