#!/usr/bin/env bash
# Makes target/dist/tilefarm-VERSION-ARCH-linux.tar.gz, which unpacks over /usr/local or ~/.local, and prints its path.
#   make_archive.sh [PROFILE]
# The binary needs a C library no older than that of the machine that built it.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
cargo install --quiet --locked --no-track --profile "${1:-release}" --target-dir "${CARGO_TARGET_DIR:-target}" \
    --path . --root "$root"
tilefarm=$root/bin/tilefarm
strip --strip-debug "$tilefarm"

generate() { mkdir -p "$root/share/${1%/*}" && "$tilefarm" "${@:2}" >"$root/share/$1"; }
generate bash-completion/completions/tilefarm completions bash
generate zsh/site-functions/_tilefarm completions zsh
generate fish/vendor_completions.d/tilefarm.fish completions fish
generate tilefarm/manifest.schema.json schema
"$tilefarm" man --to "$root/share/man/man1"
cp --parents --recursive README.md CONTRIBUTING.md LICENSE docs jobs/*.{yaml,glb} scripts/{,verify/}drill.py \
    scripts/{,setup/}tilefarm.* "$root/share/tilefarm"
scripts/packaging/make_extension.py --to "$root/share/tilefarm" --no-validation >/dev/null

version=$("$tilefarm" --version)
name=tilefarm-${version##* }-$(uname -m)-linux
mkdir -p target/dist
tar --create --gzip --sort=name --owner=0 --group=0 --mode=go=rX --transform="s/^root/$name/" \
    --directory "$work" --file "target/dist/$name.tar.gz" root
(cd target/dist && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$PWD/target/dist/$name.tar.gz"
