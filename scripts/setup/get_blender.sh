#!/usr/bin/env bash
# Fetches Blender as a Python module, from the wheel that the Blender Foundation publishes on PyPI.
# `tilefarm fetch blender` runs this same script.
# Each wheel needs one release of Python. If that is not installed, micromamba, mamba or conda brings it.
# It prints the Python that has it.
set -euo pipefail

folder=${XDG_DATA_HOME:-${HOME:-}/.local/share}/tilefarm/blender

fail() {
    echo "error: $*" >&2
    exit 1
}

has_release() {
    "$1" -c 'import importlib.metadata as m, sys; sys.exit(not f"{m.version('\''bpy'\'')}.".startswith(sys.argv[1] + "."))' \
        "$release" 2>/dev/null
}

release=${1:-5.0}
[[ $# -le 1 && $release =~ ^[0-9]+\.[0-9]+(\.[0-9]+)?$ ]] || { echo "usage: get_blender.sh [RELEASE]" >&2 && exit 2; }
case $release in
4.* | 5.0 | 5.0.*) python=3.11 ;;
*) python=3.13 ;;
esac
wanted="bpy==$release"
[[ $release == *.*.* ]] || wanted+=".*"

if ! has_release "$folder/bin/python"; then
    [[ ! -e $folder || -L $folder ]] || fail "$folder is not what an earlier fetch left; move it away"
    mkdir -p "$(dirname "$folder")"
    files=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$files"' EXIT
    chmod 755 "$files"
    echo "Fetching Blender $release (about 400 MB)" >&2
    if "python$python" -c 'import ensurepip' 2>/dev/null; then
        "python$python" -m venv "$files/python" >&2
    elif client=$(command -v micromamba || command -v mamba || command -v conda); then
        "$client" create --yes --quiet --prefix "$files/python" --channel conda-forge "python=$python" pip >&2
    else
        fail "Blender $release needs python$python with its venv module, or micromamba, mamba or conda; install one"
    fi
    "$files/python/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary=:all: "$wanted" >&2 ||
        fail "pip cannot install $wanted; choose a release that PyPI has for this processor"
    # Last, so that a folder that is there is complete.
    earlier=$(readlink "$folder" || true)
    ln -sfn "$files/python" "$folder"
    trap - EXIT
    if [[ $earlier == "$folder".??????/python ]]; then rm -rf "${earlier%/python}"; fi
fi
"$folder/bin/python" -c 'import bpy' >&2 ||
    fail "Blender is fetched, but lacks a system library. On Debian: apt-get install libegl1 libgl1 libsm6 libxfixes3" \
        "libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
echo "$folder/bin/python"
