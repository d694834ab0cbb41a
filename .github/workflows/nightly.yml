name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  night:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install --yes python3-pip
      - uses: mamba-org/setup-micromamba@v2
      - run: ci/install-tools llvm cuda fuzz
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: fuzz-corpus-${{ github.run_id }}
          restore-keys: fuzz-corpus-
      - run: ci/nightly --out nightly
      # What libFuzzer learnt is worth keeping on a night that fails, too.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: fuzz/corpus
          key: fuzz-corpus-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: nightly
          path: |
            nightly
            fuzz/artifacts
