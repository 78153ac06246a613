#!/usr/bin/env bash
# Fetches USD and MaterialX as Python modules, from the wheels that their makers publish on PyPI.
# `tilefarm fetch usd` runs this same script.
# They need Python 3.11 or later. If that is not installed, micromamba, mamba or conda brings it.
# It prints the Python that has them.
set -euo pipefail

folder=${XDG_DATA_HOME:-${HOME:-}/.local/share}/tilefarm/usd

fail() {
    echo "error: $*" >&2
    exit 1
}

usable_python() {
    for name in python3 python3.{13,12,11}; do
        "$name" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$name" && return
    done
}

[[ $# -eq 0 ]] || { echo "usage: get_usd.sh" >&2 && exit 2; }
if ! "$folder/bin/python" -c 'import MaterialX, numpy, pxr.Usd' 2>/dev/null; then
    [[ ! -e $folder || -L $folder ]] || fail "$folder is not what an earlier fetch left; move it away"
    mkdir -p "$(dirname "$folder")"
    files=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$files"' EXIT
    chmod 755 "$files"
    echo "Fetching USD and MaterialX (about 60 MB)" >&2
    if python=$(usable_python); then
        "$python" -m venv "$files/python" >&2
    elif client=$(command -v micromamba || command -v mamba || command -v conda); then
        "$client" create --yes --quiet --prefix "$files/python" --channel conda-forge python=3.13 pip >&2
    else
        fail "USD needs Python 3.11 or later with its venv module, or micromamba, mamba or conda; install one"
    fi
    "$files/python/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary=:all: \
        'usd-core>=25.5,<27' 'MaterialX==1.39.*' numpy >&2 ||
        fail "pip cannot install usd-core and MaterialX for this processor; set TILEFARM_USD to a Python that has them"
    # Last, so that a folder that is there is complete.
    earlier=$(readlink "$folder" || true)
    ln -sfn "$files/python" "$folder"
    trap - EXIT
    if [[ $earlier == "$folder".??????/python ]]; then rm -rf "${earlier%/python}"; fi
fi
"$folder/bin/python" -c 'import MaterialX, numpy, pxr.Usd' >&2 ||
    fail "USD is fetched, but lacks the system library that is named above; install it"
echo "$folder/bin/python"
