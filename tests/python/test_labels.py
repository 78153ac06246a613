"""A data set's labels, judged by COCO's own reader and by projecting points that are known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as runs
from pycocotools.coco import COCO

import tilefarm

# pycocotools raises it under numpy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

# The corners of the two squares of cards.obj.
CORNERS = {
    "Left": [[-2, -1, 0], [0, -1, 0], [0, 1, 0], [-2, 1, 0]],
    "Right": [[0.5, 0.25, 1], [1.5, 0.25, 1], [1.5, 1.25, 1], [0.5, 1.25, 1]],
}
LABELLED = {
    "resolution": [96, 64],
    "samples": 16,
    "guiding": False,
    "max_bounces": 1,
    "passes": ["depth", "position", "cryptomatte_object"],
}


def project(frame, points):
    """As Nerfstudio does: the camera looks down -Z with Y up, and a pixel's centre is at a half."""
    points = np.asarray(points, float)
    local = np.c_[points, np.ones(len(points))] @ np.linalg.inv(frame["transform_matrix"]).T
    depth = -local[:, 2]
    return np.c_[frame["cx"] + frame["fl_x"] * local[:, 0] / depth, frame["cy"] - frame["fl_y"] * local[:, 1] / depth]


@pytest.mark.parametrize("more", [{}, {"crop": {"x": 3, "y": 2, "width": 91, "height": 60}}])
def test_known_points_reproject_onto_the_boxes_that_coco_reads(more):
    views = {"count": 6, "azimuth": [-20, 15], "elevation": [-30, 30], "fov": [25, 60], "margin": 1.2}
    job = LABELLED | {"scene": "cards.obj", "views": views, "output": "out/#.exr"} | more
    tilefarm.render(job, devices="cpu").wait()
    folder = tilefarm.labels(job, to="labels")
    coco, transforms = COCO(folder / "coco.json"), json.loads((folder / "transforms.json").read_text())
    assert (len(coco.imgs), len(coco.anns), "fl_x" in transforms) == (6, 12, False)
    for frame, image in zip(transforms["frames"], coco.imgs.values(), strict=True):
        assert image["file_name"] == frame["file_path"] and (folder / frame["file_path"]).is_file()
        rendered = tilefarm.read_frame(f"out/{frame['frame']}.exr")
        for found in coco.loadAnns(coco.getAnnIds(image["id"])):
            pixels, (x, y, width, height) = project(frame, CORNERS[found["name"]]), found["bbox"]
            assert np.abs([*pixels.min(0), *pixels.max(0)] - np.array([x, y, x + width, y + height])).max() < 1.5
            assert coco.cats[found["category_id"]]["name"] == found["name"]
            mask, stored = coco.annToMask(found), found["segmentation"]
            assert (runs.toBbox(stored).tolist(), runs.area(stored)) == (found["bbox"], found["area"])
            assert runs.encode(np.asfortranarray(mask))["counts"].decode() == stored["counts"]
            assert np.abs(mask - rendered.objects[found["name"]]).max() < 0.7
        rows, columns = np.nonzero(rendered["depth"] < 1e9)
        centres = project(frame, rendered["position"][rows, columns])
        assert np.abs(centres - np.c_[columns, rows] - 0.5).max() < 0.01


def test_a_folder_of_models_gives_one_coco_file_and_a_broken_model_costs_only_itself():
    for name in ("chairs/a", "chairs/b", "c"):
        Path(f"models/{name}").mkdir(parents=True)
        shutil.copy("cards.obj", f"models/{name}/scene.obj")
        shutil.copy("cards.mtl", f"models/{name}")
    Path("models/broken.glb").write_text("glTF")
    models = ["models", {"file": "models/chairs", "category": "chair"}]
    # So close that a run of the mask goes on from one column into the next.
    views = [{"count": 1, "azimuth": 0}, {"position": [-0.3, 0, 0.1], "look_at": [-0.3, 0, 0], "fov": 60}]
    job = LABELLED | {"models": models, "normalize": True, "views": views, "output": "out/{job}/#.exr"}
    result = tilefarm.render(job, devices="cpu", strict=False).wait()
    assert (result.exit_code, [each.status for each in result.jobs]) == (2, ["done", "done", "bad_input", "done"])
    with pytest.warns(UserWarning, match="broken.glb.*that model has no labels"):
        folder = tilefarm.labels(job, to="labels")
    coco = COCO(folder / "coco.json")
    found = [(each["name"], coco.cats[each["category_id"]]["name"]) for each in coco.anns.values()]
    assert found[::2] == [("a_scene", "chair"), ("b_scene", "chair"), ("c_scene", "c_scene")]
    assert all(runs.toBbox(each["segmentation"]).tolist() == each["bbox"] for each in coco.anns.values())
    assert coco.anns[2]["bbox"][3] == 64
    assert all((folder / image["file_name"]).is_file() for image in coco.imgs.values())
    assert len(json.loads((folder / "b_scene/transforms.json").read_text())["frames"]) == 2


def test_what_labels_leave_out_is_a_warning():
    job = LABELLED | {"scene": "cards.obj", "views": 2, "output": "out/#.exr"}
    tilefarm.render(job, devices="cpu", frames=1).wait()
    with pytest.warns(UserWarning) as caught:
        tilefarm.labels(job, to="labels", depth_unit=1e-6)
    said = " ".join(str(warning.message) for warning in caught)
    assert "left out: frames 2" in said and "have no depth" in said


def test_long_lists_of_frames_and_odd_names_reach_tilefarm():
    shutil.copy("cards.obj", name := "a\x7f\x85.obj")
    [checked] = tilefarm.check({"scene": name, "frames": np.arange(1, 50000)})
    assert checked["ok"] and checked["files"][0].endswith(name)
