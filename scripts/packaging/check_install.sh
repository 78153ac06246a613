#!/usr/bin/env bash
# Installs the last commit in each of the three ways from a clone, removes the clone, and renders with each binary.
#   check_install.sh [PROFILE]
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
profile=${1:-release}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/check-install}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet . "$work/clone"
mkdir "$work"/{archive,crate,elsewhere}
cd "$work/clone"

install() { cargo install --quiet --locked --profile "$profile" "$@"; }
tar -xf "$(scripts/packaging/make_archive.sh "$profile")" --strip-components=1 -C "$work/archive"
install --root "$work/git" --git "file://$work/clone"
cargo package --quiet --locked --no-verify
version=$("$work/git/bin/tilefarm" --version)
tar -xf "$CARGO_TARGET_DIR/package/${version/ /-}.crate" --strip-components=1 -C "$work/crate"
install --root "$work/package" --path "$work/crate"

cd "$work/elsewhere"
rm -rf "$work/clone" "$work/crate"
for way in archive git package; do
    "$work/$way/bin/tilefarm" render "$work/archive/share/tilefarm/jobs/still.yaml" --resolution 64x36 --output "$way.exr"
    cmp archive.exr "$way.exr"
done
echo "All three give the same picture."
