"""What the tests that need USD do with Pixar's library. `python stages.py NAME` calls that function in this folder."""

import json
import os
import runpy
import signal
import sys
from pathlib import Path

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel, UsdUtils, Vt

SHUTTER = -0.3, 0.4
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)


def convert():
    Sdf.Layer.FindOrOpen("shot.usda").Export("shot.usdc")
    assert UsdUtils.CreateNewUsdzPackage("shot.usdc", "shot.usdz")


def die_once():
    """Runs the exporter that the next argument names, which is killed the first time that it comes to frame 2."""
    sys.argv = sys.argv[2:]
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    from usd.frame import Exporter

    def frail(exporter, frame, writer, record=Exporter.record):
        if frame == 2 and not Path("died").exists():
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return record(exporter, frame, writer)

    Exporter.record = frail
    runpy.run_path(sys.argv[0])


def triangle(stage, path, points=TRIANGLE):
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreateFaceVertexCountsAttr([3])
    mesh.CreateFaceVertexIndicesAttr([0, 1, 2])
    mesh.CreateSubdivisionSchemeAttr("none")
    if points is not None:
        mesh.CreatePointsAttr(points)
    return mesh


def write_motion():
    """Each way to move: nested transforms, samples, velocities, a clip, a point instancer and a skeleton."""
    stage = Usd.Stage.CreateNew("motion.usda")
    stage.SetStartTimeCode(1)
    stage.SetEndTimeCode(4)
    camera = UsdGeom.Camera.Define(stage, "/Camera")
    camera.CreateShutterOpenAttr(SHUTTER[0])
    camera.CreateShutterCloseAttr(SHUTTER[1])
    dolly = camera.AddTranslateOp()
    turn = UsdGeom.Xform.Define(stage, "/Arm").AddRotateXYZOp()
    reach = triangle(stage, "/Arm/Hand").AddTranslateOp()
    sampled, carried = triangle(stage, "/Sampled", None), triangle(stage, "/Carried", None)
    clip = Usd.Stage.CreateNew("clip.usda")
    clipped = triangle(clip, "/Clip", None)
    instancer = UsdGeom.PointInstancer.Define(stage, "/Scatter")
    instancer.CreatePrototypesRel().AddTarget(triangle(stage, "/Scatter/Leaf").GetPath())
    UsdGeom.Xformable(stage.GetPrimAtPath("/Scatter/Leaf")).AddScaleOp().Set((0.5, 0.5, 2))
    instancer.CreateProtoIndicesAttr([0, 0])
    animation = add_skeleton(stage)
    for time in range(6):
        dolly.Set((0, 0, 20 + time), time)
        turn.Set((10 * time, 0, 25 * time), time)
        reach.Set((time**2 / 4, 0, 0), time)
        sampled.GetPointsAttr().Set(TRIANGLE * (1 + time**2 / 8), time)
        carried.GetPointsAttr().Set(TRIANGLE - time, time)
        carried.GetVelocitiesAttr().Set(TRIANGLE * 24 + 12, time)
        clipped.GetPointsAttr().Set(TRIANGLE + time**2, time)
        instancer.GetPositionsAttr().Set([(time, 1, 0), (-2, time, 0)], time)
        instancer.GetVelocitiesAttr().Set([(24, 0, 0), (0, 0, 48)], time)
        instancer.GetOrientationsAttr().Set([Gf.Quath(1), Gf.Quath(0, 0, 0, 1)], time)
        instancer.GetAngularVelocitiesAttr().Set([(0, 0, 480), (240, 0, 0)], time)
        animation.GetRotationsAttr().Set([Gf.Quatf(Gf.Rotation((0, 0, 1), 20 * time).GetQuat())], time)
        animation.GetBlendShapeWeightsAttr().Set([time / 5], time)
    clips = Usd.ClipsAPI(triangle(stage, "/Clipped", None).GetPrim())
    clips.SetClipAssetPaths(["./clip.usda"])
    clips.SetClipPrimPath("/Clip")
    clips.SetClipActive([(0, 0)])
    clips.SetClipTimes([(0, 0), (10, 5)])
    clip.Save()
    stage.Save()


def add_skeleton(stage):
    UsdSkel.Root.Define(stage, "/Rig")
    skeleton, animation = UsdSkel.Skeleton.Define(stage, "/Rig/Bones"), UsdSkel.Animation.Define(stage, "/Rig/Wave")
    skeleton.CreateJointsAttr(["root"])
    skeleton.CreateBindTransformsAttr([Gf.Matrix4d(1)])
    skeleton.CreateRestTransformsAttr([Gf.Matrix4d(1)])
    UsdSkel.BindingAPI.Apply(skeleton.GetPrim()).CreateAnimationSourceRel().AddTarget("/Rig/Wave")
    animation.CreateJointsAttr(["root"])
    animation.CreateTranslationsAttr([(0, -2, 0)])
    animation.CreateScalesAttr([(1, 1, 1)])
    animation.CreateBlendShapesAttr(["swell"])
    binding = UsdSkel.BindingAPI.Apply(triangle(stage, "/Rig/Skin").GetPrim())
    binding.CreateSkeletonRel().AddTarget("/Rig/Bones")
    binding.CreateJointIndicesPrimvar(False, 1).Set([0, 0, 0])
    binding.CreateJointWeightsPrimvar(False, 1).Set([1, 1, 1])
    UsdSkel.BlendShape.Define(stage, "/Rig/Skin/Swell").CreateOffsetsAttr(TRIANGLE * 2)
    binding.CreateBlendShapesAttr(["swell"])
    binding.CreateBlendShapeTargetsRel().AddTarget("/Rig/Skin/Swell")
    return animation


def expected_corners(stage, path, time, frame):
    """In the world, for each copy."""
    mesh = UsdGeom.Mesh(stage.GetPrimAtPath(path))
    points, places = mesh.ComputePointsAtTime(time, frame), [mesh.ComputeLocalToWorldTransform(time)]
    if path == "/Scatter/Leaf":
        places = UsdGeom.PointInstancer(mesh.GetPrim().GetParent()).ComputeInstanceTransformsAtTime(time, frame)
    if path == "/Rig/Skin":
        swollen = Vt.Vec3fArray.FromNumpy(TRIANGLE * (1 + 2 * time / 5))
        points, places = swollen, [Gf.Matrix4d(Gf.Rotation((0, 0, 1), 20 * time), Gf.Vec3d(0, -2, 0))]
    return np.array([[place.Transform(Gf.Vec3d(point)) for point in points] for place in places])


def check_motion():
    stage = Usd.Stage.Open("motion.usda")
    for frame in (2, 3):
        record = json.loads(Path(f"motion.tfscene/frames/{frame}.json").read_text())

        def read(array, packs=record["packs"]):
            pack = next(name for name, offsets in packs.items() if array["hash"] in offsets)
            kind = {"u8": np.uint8, "u32": np.uint32, "f32": np.float32}[array["type"]]
            count, offset = array["count"] * array["width"], packs[pack][array["hash"]]
            return np.fromfile(f"motion.tfscene/packs/{pack}.pack", kind, count, offset=offset)

        record |= {name: json.loads(read(array).tobytes()) for name, array in record["sections"].items()}
        rows = read(record["instances"]["prototype"])
        assert len(record["prototypes"]) == 6
        assert np.allclose([step["time"] for step in record["motion"]], np.linspace(*SHUTTER, 5))
        for step in record["motion"]:
            time = frame + step["time"]
            assert np.isclose(step["cameras"][0]["matrix_world"][11], 20 + time)
            matrices = read(step.get("instances") or record["instances"]["matrix"]).reshape(-1, 4, 4)
            meshes = dict(enumerate(record["meshes"])) | {it["mesh"]: it for it in step["meshes"]}
            for index, prototype in enumerate(record["prototypes"]):
                path = record["objects"][prototype["object"]]["name"]
                points = read(meshes[prototype["mesh"]]["positions"]).reshape(-1, 3)
                found = [points @ matrix[:3, :3].T + matrix[:3, 3] for matrix in matrices[rows == index]]
                expected = expected_corners(stage, path, time, frame)
                assert np.allclose(found, expected, atol=1e-4), (path, time, found, expected)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
