#!/usr/bin/env bash
# Installs the last commit from a clone in each of four ways: the archive, the wheel, a git URL and the crate. Then it
# removes the clone, and renders a manifest, a .blend and a USD stage with each binary, and with the Python package.
#   check_install.sh [PROFILE]
# If the machine lacks Blender or USD, it is fetched into a temporary folder.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
profile=${1:-release}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/check-install}
work=$(mktemp -d -t check-install-XXXXXXXX)
trap 'rm -rf "$work"' EXIT
# Cargo names its own copies of a repository after the folder, so that has a name which no other has.
clone=$work/${work##*/}
git clone --quiet . "$clone"
mkdir "$work"/{archive,crate,elsewhere}
cd "$clone"

install() { cargo install --quiet --locked --profile "$profile" "$@"; }
# These two share a build.
tar -xf "$(scripts/packaging/make_archive.sh "$profile")" --strip-components=1 -C "$work/archive"
wheel=$(scripts/packaging/make_wheel.sh "$profile")
python3 -m venv "$work/wheel"
"$work/wheel/bin/pip" install --quiet --disable-pip-version-check "$wheel"
install --root "$work/git" --git "file://$clone"
cargo package --quiet --locked --no-verify
version=$("$work/git/bin/tilefarm" --version)
tar -xf "$CARGO_TARGET_DIR/package/${version/ /-}.crate" --strip-components=1 -C "$work/crate"
install --root "$work/package" --path "$work/crate"

cp jobs/atelier.blend "$work/elsewhere/shot.blend"
cp scripts/generate/pinned_materialx.usda "$work/elsewhere/shot.usda"
cd "$work/elsewhere"
rm -rf "$clone" "$work/crate" "${CARGO_HOME:-$HOME/.cargo}"/git/{checkouts,db}/"${clone##*/}"-*

# fetch_if_lacking PROGRAM SCENE VARIABLE
fetch_if_lacking() {
    local tilefarm=$work/archive/bin/tilefarm status=0
    TILEFARM_CACHE_DIR=$work/cache "$tilefarm" check "$2" --set denoise=false >/dev/null 2>&1 || status=$?
    if [[ $status == 69 && -z ${!3:-} ]]; then
        XDG_DATA_HOME=$work/share "$tilefarm" fetch "$1" >/dev/null
        export "$3=$work/share/tilefarm/$1/bin/python"
    fi
}
fetch_if_lacking blender shot.blend TILEFARM_BLENDER
fetch_if_lacking usd shot.usda TILEFARM_USD

for way in archive wheel git package; do
    # With a cache of its own, each binary must run the exporters and build the kernels that it carries.
    export TILEFARM_CACHE_DIR=$work/cache-$way
    "$work/$way/bin/tilefarm" render "$work/archive/share/tilefarm/jobs/still.yaml" --resolution 64x36 --output "$way.exr"
    cmp archive.exr "$way.exr"
    for kind in blend usda; do
        "$work/$way/bin/tilefarm" render "shot.$kind" --frames 1 --resolution 64x36 --samples 4 --set denoise=false \
            --output "$way-$kind.exr"
        cmp "archive-$kind.exr" "$way-$kind.exr"
    done
done

# The environment is not activated, so the package must find the wheel's binary itself.
TILEFARM_CACHE_DIR=$work/cache-python env -u TILEFARM_BINARY "$work/wheel/bin/python" -I - <<'END'
import sys
from pathlib import Path

import tilefarm

assert tilefarm.find_binary().samefile(f"{sys.prefix}/bin/tilefarm"), tilefarm.find_binary()
assert Path(tilefarm.__file__).with_name("py.typed").exists()
for kind in ("blend", "usda"):
    job = {"scene": f"shot.{kind}", "frames": 1, "resolution": (64, 36), "samples": 4, "denoise": False}
    [path] = tilefarm.render(job, output=f"python-{kind}.exr").wait().outputs
    assert path.read_bytes() == Path(f"archive-{kind}.exr").read_bytes(), path
    image = tilefarm.read_frame(path).image
    assert image.shape == (36, 64, 4) and image[..., :3].std() > 0.01, path
END
echo "All four, and the Python package, give the same pictures."
