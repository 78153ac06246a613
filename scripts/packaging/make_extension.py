#!/usr/bin/env python3
"""Makes target/dist/tilefarm-VERSION-blender.zip, which is the Blender extension, and prints its path.

    scripts/packaging/make_extension.py [--to FOLDER] [--no-validation]

Blender validates it: TILEFARM_BLENDER, which may be a Python that has bpy, or else `blender` on the path.
"""

import argparse
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "blender/tilefarm_extension"
MANIFEST = "blender_manifest.toml"

# The bpy module has no command line, but it has the script that `blender --command extension` runs.
IN_MODULE = """
import importlib.util, pathlib, runpy
folder = pathlib.Path(importlib.util.find_spec("bpy").origin).parent
runpy.run_path(str(next(folder.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))), run_name="__main__")
"""


def contents(version: str) -> dict[str, str]:
    files = {str(path.relative_to(PACKAGE)): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    manifest = (PACKAGE / MANIFEST).read_text("utf-8")
    files[MANIFEST] = re.sub(r"^#.*\nversion = .*", f'version = "{version}"', manifest, flags=re.MULTILINE)
    return files | {"LICENSE": (ROOT / "LICENSE").read_text("utf-8")}


def write(path: Path, files: dict[str, str]) -> None:
    """With no times in it, so the same source gives the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)


def validate(path: Path) -> None:
    blender = os.environ.get("TILEFARM_BLENDER") or "blender"
    is_python = Path(blender).name.startswith("python")
    extension = ["-c", IN_MODULE] if is_python else ["--factory-startup", "--command", "extension"]
    try:
        subprocess.run([blender, *extension, "validate", path], stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        path.unlink()
        cure = f"cannot run {blender}; set TILEFARM_BLENDER to Blender, or to a Python that has bpy"
        sys.exit(f"error: {cure if isinstance(error, OSError) else 'the extension did not pass validation'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--to", type=Path, default=ROOT / "target/dist", metavar="FOLDER")
    parser.add_argument("--no-validation", action="store_true", help="for a machine that has no Blender")
    arguments = parser.parse_args()
    folder = arguments.to.resolve()
    version = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["package"]["version"]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"tilefarm-{version}-blender.zip"
    write(path, contents(version))
    if not arguments.no_validation:
        validate(path)
    print(path)


if __name__ == "__main__":
    main()
