"""Reading frames, of a scene whose geometry is known."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tilefarm

Job = dict[str, Any]

# A row and a column within each card, and one in neither.
LEFT, RIGHT, SKY = (12, 9), (5, 24), (22, 30)


def rendered(job: Job, **keys: object) -> tilefarm.Frame:
    return tilefarm.read_frame(tilefarm.render(job | keys, devices="cpu").wait().outputs[0])


def test_layers_have_their_channels_in_order_and_the_top_row_first(job: Job) -> None:
    frame = rendered(job, passes="all", transparent=True)
    assert frame.image.shape == (24, 32, 4) and frame.resolution == (32, 24) and frame.window == (0, 0, 32, 24)
    assert [frame.image[at][:3].argmax() for at in (LEFT, RIGHT)] == [0, 2]
    assert [frame.image[at][3] for at in (LEFT, SKY)] == [1, 0]
    assert_allclose([frame["depth"][at] for at in (LEFT, RIGHT, SKY)], [5, 4, 1e10], rtol=1e-5)
    assert_allclose(frame["normal"][LEFT], [0, 0, 1], atol=1e-3)
    assert_allclose(frame["albedo"][LEFT], [0.8, 0.1, 0.1], atol=1e-3)
    assert frame["forward"].shape == (24, 32, 2) and "depth" in frame and "CryptoObject00" not in frame
    assert (frame.metadata["samples"], frame.color_space) == (4, "lin_rec709_scene")


def test_the_four_motion_vectors_are_in_cycles_order(job: Job) -> None:
    frame = rendered(job, passes=["motion", "vector"], turntable={"frames": 24})
    assert np.abs(frame["forward"]).max() > 0.1
    assert_array_equal(frame["vector"], np.dstack([frame["backward"], -frame["forward"]]))


def test_a_crop_in_half_floats_is_its_part_of_the_whole(job: Job) -> None:
    whole = rendered(job, passes=["depth"])
    crop = {"x": 4, "y": 2, "width": 22, "height": 13}
    part = rendered(job, passes=["depth"], crop=crop, exr={"precision": "half"})
    assert part.window._asdict() == crop and part.resolution == (32, 24) and part.image.dtype == np.float32
    assert_array_equal(part.image, whole.image[2:15, 4:26].astype(np.float16))
    assert_array_equal(part["depth"], whole["depth"][2:15, 4:26])


def test_each_position_projects_to_the_centre_of_its_pixel(job: Job) -> None:
    frame = rendered(job, passes=["position", "depth"], camera={"position": [2, 1, 5]}, crop={"x": 4, "y": 2})
    rows, columns = np.nonzero(frame["depth"] < 1e9)
    points = frame["position"][rows, columns]
    assert len(points) > 100
    assert_allclose(frame.project(points), np.column_stack([columns, rows]) + 0.5, atol=1e-3)
    assert frame.world_to_camera is not None
    ahead = points @ frame.world_to_camera[:3, 2] + frame.world_to_camera[3, 2]
    assert_allclose(ahead, frame["depth"][rows, columns], rtol=1e-5)
    assert np.isnan(frame.project([4, 2, 10])).all()


def test_mattes_go_by_name_and_add_up_to_alpha(job: Job) -> None:
    # From here, the right card hides a part of the left.
    passes = ["cryptomatte_object", "cryptomatte_material", "position", "depth"]
    frame = rendered(job, passes=passes, transparent=True, samples=64, camera={"position": [4, 1, 3]})
    left, right = frame.objects["Left"], frame.objects["Right"]
    assert sorted(frame.objects) == ["Left", "Right"] and ((left > 0) & (right > 0)).any()
    assert_allclose(left + right, frame.image[..., 3], atol=1e-6)
    assert_array_equal(frame.materials["Blue"], right)
    assert_allclose(frame["position"][right == 1][:, 2], 1, atol=1e-4)

    masks = frame.objects.masks()
    winner = np.argmax([left, right, 1 - left - right], axis=0)
    is_clear = (left != right) | (left == 0)
    assert_array_equal(masks["Left"][is_clear], winner[is_clear] == 0)
    assert_array_equal(masks["Right"][is_clear], winner[is_clear] == 1)


def test_a_thing_out_of_sight_has_an_empty_matte_and_no_mask(job: Job) -> None:
    objects = rendered(job, passes=["cryptomatte_object"], crop={"width": 12}).objects
    assert list(objects.masks()) == ["Left"] and not objects["Right"].any() and "Middle" not in objects


def test_what_is_not_there_is_named_with_its_cure(job: Job) -> None:
    frame = rendered(job, output=["a.exr", "a.png"])
    with pytest.raises(KeyError, match="no layer `depth`; add it"):
        frame["depth"]
    with pytest.raises(KeyError, match="add `cryptomatte_object`"):
        frame.objects.masks()
    with pytest.raises(tilefarm.BadInputError, match="not an EXR"):
        tilefarm.read_frame("a.png")
    with pytest.raises(FileNotFoundError):
        tilefarm.read_frame("b.exr")
    for length in (100, -100):
        Path("b.exr").write_bytes(frame.path.read_bytes()[:length])
        with pytest.raises(tilefarm.BadInputError, match="cut short"):
            tilefarm.read_frame("b.exr")
