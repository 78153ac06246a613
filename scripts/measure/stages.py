#!/usr/bin/env python3
"""Exports very large stages, at a tenth of their size and in full.

    PYTHON scripts/measure/stages.py

PYTHON has pxr and MaterialX. One stage has 100,000 meshes, each with its own points, place and colour, in groups of a
hundred. The other has a million point instances with their own turns, sizes and colours. Each figure is of a whole
process.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from export import cost
from pxr import Sdf, Usd, UsdGeom

EXPORTER = Path(__file__).resolve().parents[2] / "exporters" / "export_usd.py"
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)


def write_prims(count: int, path: str) -> None:
    layer, names, random = Sdf.Layer.CreateNew(path), Sdf.ValueTypeNames, np.random.default_rng(1)
    with Sdf.ChangeBlock():
        for index in range(count):
            prim = Sdf.CreatePrimInLayer(layer, f"/Group{index // 100}/Mesh{index}")
            prim.typeName = "Mesh"
            prim.specifier = prim.nameParent.specifier = Sdf.SpecifierDef
            for name, kind, value in (
                ("faceVertexCounts", names.IntArray, [4]),
                ("faceVertexIndices", names.IntArray, [0, 1, 2, 3]),
                ("points", names.Point3fArray, SQUARE * np.float32(random.uniform(0.5, 1))),
                ("subdivisionScheme", names.Token, "none"),
                ("primvars:displayColor", names.Color3fArray, random.random((1, 3), np.float32)),
                ("xformOp:translate", names.Double3, (index % 300, index // 300, 0)),
                ("xformOpOrder", names.TokenArray, ["xformOp:translate"]),
            ):
                Sdf.AttributeSpec(prim, name, kind).default = value
    layer.Save()


def write_instances(count: int, path: str) -> None:
    stage, random = Usd.Stage.CreateNew(path), np.random.default_rng(1)
    instancer = UsdGeom.PointInstancer.Define(stage, "/Scatter")
    instancer.CreatePrototypesRel().AddTarget(UsdGeom.Sphere.Define(stage, "/Scatter/Ball").GetPath())
    instancer.CreateProtoIndicesAttr(np.zeros(count, np.int32))
    instancer.CreatePositionsAttr(random.random((count, 3), np.float32) * 1000)
    instancer.CreateScalesAttr(random.random((count, 3), np.float32) + 0.5)
    turns = random.normal(size=(count, 4))
    instancer.CreateOrientationsfAttr((turns / np.linalg.norm(turns, axis=1, keepdims=True)).astype(np.float32))
    colors = UsdGeom.PrimvarsAPI(instancer).CreatePrimvar("displayColor", Sdf.ValueTypeNames.Color3fArray, "vertex")
    colors.Set(random.random((count, 3), np.float32))
    stage.Save()


def main() -> None:
    print("| Stage | Export, CPU | Memory | On disk | Next frame |\n" + "| --- " * 5 + "|")
    for case, most in (("prims", 100_000), ("instances", 1_000_000)):
        for count in (most // 10, most):
            with tempfile.TemporaryDirectory() as folder:
                shot, export = Path(folder, "shot.usdc"), Path(folder, "shot.tfscene")
                cost(sys.executable, __file__, case, count, shot)
                first, _ = cost(sys.executable, EXPORTER, shot, export, 1)
                later = json.loads(cost(sys.executable, EXPORTER, shot, export, 2, 3)[1].splitlines()[-1])
                size = sum(pack.stat().st_size for pack in export.glob("packs/*")) / 2**20
            print(f"| {count:,} {case} | {first} | {size:.0f} MiB | {later['seconds']:.2f} s |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [case, count, path]:
            {"prims": write_prims, "instances": write_instances}[case](int(count), path)
        case _:
            main()
