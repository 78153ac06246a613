#!/usr/bin/env bash
# Fetches Intel Open Image Denoise, and links the folder where tilefarm looks first to its libraries.
# `tilefarm fetch oidn` runs this same script.
# It takes conda-forge's package if micromamba, mamba or conda is installed, and else Intel's own archive, with curl.
# It prints the folder.
set -euo pipefail

folder=${TILEFARM_OIDN:-${XDG_DATA_HOME:-${HOME:-}/.local/share}/tilefarm/oidn}
if [[ -f $folder ]]; then folder=$(dirname "$folder"); fi
folder=${folder%/}

fail() {
    echo "error: $*" >&2
    exit 1
}

[[ $# -eq 0 ]] || { echo "usage: get_oidn.sh" >&2 && exit 2; }
if [[ ! -f $folder/libOpenImageDenoise.so.2 ]]; then
    if [[ -d $folder && ! -L $folder ]] && ! rmdir "$folder" 2>/dev/null; then
        fail "$folder holds other files; set TILEFARM_OIDN to a folder of its own, such as /opt/oidn"
    fi
    mkdir -p "$(dirname "$folder")"
    files=$(mktemp -d "$(realpath -s "$folder").XXXXXX")
    trap 'rm -rf "$files"' EXIT
    chmod 755 "$files"
    echo "Fetching Open Image Denoise (about 60 MB)" >&2
    if client=$(command -v micromamba || command -v mamba || command -v conda); then
        "$client" create --yes --quiet --prefix "$files/oidn" --channel conda-forge openimagedenoise=2 >&2
    elif [[ $(uname -m) == x86_64 ]] && command -v curl >/dev/null; then
        release=2.3.3 sum=3c385230d9e6f63527ba72f2229594dbac5051674219d72e0044b5d0b841796f
        archive=https://github.com/RenderKit/oidn/releases/download/v$release/oidn-$release.x86_64.linux.tar.gz
        curl -fsSL --retry 3 -o "$files/oidn.tar.gz" "$archive"
        sha256sum --check --quiet <<<"$sum *$files/oidn.tar.gz" >&2
        mkdir "$files/oidn"
        tar -xzf "$files/oidn.tar.gz" -C "$files/oidn" --strip-components=1
        rm "$files/oidn.tar.gz"
    else
        fail "fetching Open Image Denoise needs micromamba, mamba or conda, or on x86-64 curl; install one"
    fi
    # Last, so that a folder that is there is complete.
    ln -sfn "$files/oidn/lib" "$folder"
    trap - EXIT
fi
echo "$folder"
