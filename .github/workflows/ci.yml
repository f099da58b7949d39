# NOT YET RUN on GitHub. plyforge has been tested on Linux only, so the first runs on macOS and
# Windows may find faults. Tests that need outside data or programs skip here; .ci/run has them all.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
      RAY_USAGE_STATS_ENABLED: "0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - name: Install
        run: |
          python -m pip install -c constraints.txt -e ".[dev,train,cluster,docs]"
          npm ci --no-audit --no-fund
      - name: Lint
        run: |
          ruff check .
          ruff format --check .
          mypy --platform linux
          lint-imports
          npm run --silent check
      - name: Build the docs
        run: mkdocs build --strict
      - name: Find Firefox and its driver, which this runner comes with
        if: runner.os == 'Linux'
        run: firefox --version && geckodriver --version
      - name: Test
        run: pytest --numprocesses auto --dist loadfile
