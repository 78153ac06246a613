"""Pulls a matte from a Cryptomatte as a compositor does, with the OpenEXR and mmh3 packages and no code of tilefarm's.

Usage: matte.py FILE.exr TYPE NAME. It prints JSON: the file's channels, the manifest's names, and the matte.
"""

import json
import re
import sys

import mmh3
import numpy as np
import OpenEXR  # type: ignore[import-not-found]


def id_of(name: str) -> int:
    bits = mmh3.hash(name.encode(), signed=False)
    exponent = min(max(bits >> 23 & 0xFF, 1), 254)
    return bits & 0x807FFFFF | exponent << 23


def main(path: str, type_name: str, name: str) -> None:
    image = OpenEXR.File(path, separate_channels=True)
    header, channels = image.header(), {key: channel.pixels for key, channel in image.channels().items()}
    prefix = f"cryptomatte/{id_of(type_name):08x}"[:-1]
    described = [header[f"{prefix}/{key}"] for key in ("name", "hash", "conversion")]
    assert described == [type_name, "MurmurHash3_32", "uint32_to_float32"], described
    manifest = json.loads(header[f"{prefix}/manifest"])
    assert all(digits == f"{id_of(listed):08x}" for listed, digits in manifest.items()), manifest

    layers = sorted({key[:-2] for key in channels if re.fullmatch(rf"{type_name}\d\d\.[RGBA]", key)})
    ids = np.stack([channels[f"{layer}.{part}"] for layer in layers for part in "RB"])
    coverage = np.stack([channels[f"{layer}.{part}"] for layer in layers for part in "GA"])
    assert ids.dtype == np.float32 and coverage.dtype == np.float32
    assert (np.diff(coverage, axis=0) <= 0).all(), "ranks are not in order of coverage"
    assert set(ids.view(np.uint32)[coverage > 0].tolist()) <= {int(digits, 16) for digits in manifest.values()}
    matte = (coverage * (ids.view(np.uint32) == id_of(name))).sum(axis=0)
    print(json.dumps({"channels": sorted(channels), "names": sorted(manifest), "matte": matte.ravel().tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
