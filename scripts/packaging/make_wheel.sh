#!/usr/bin/env bash
# Makes target/dist/tilefarm-VERSION-py3-none-PLATFORM.whl, with the binary and the Python package, and prints its path.
#   make_wheel.sh [PROFILE]
# PLATFORM names the oldest C library that the binary runs with, which depends on the machine that built it.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if ! command -v maturin >/dev/null; then
    python3 -m venv "$work/tools"
    "$work/tools/bin/pip" install --quiet --disable-pip-version-check "$(grep -o 'maturin>[^"]*' pyproject.toml)" >&2
    PATH=$PATH:$work/tools/bin
fi
maturin build --quiet --profile "${1:-release}" --out "$work/made" >&2

wheel=$(basename "$work"/made/*.whl)
mkdir -p target/dist
mv "$work/made/$wheel" target/dist
(cd target/dist && sha256sum "$wheel" >"$wheel.sha256")
echo "$PWD/target/dist/$wheel"
