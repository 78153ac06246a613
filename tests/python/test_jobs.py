"""Dicts as jobs, keywords as flags, and the commands that answer at once."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import tilefarm

Job = dict[str, Any]
StandIn = Callable[[str], Path]


def test_a_dict_of_numpy_values_and_paths_renders_what_its_manifest_does(job: Job, studio: Path) -> None:
    Path("-shot.yaml").write_text(
        "{scene: cards.obj, camera: {position: [0, 0, 5]}, environment: {color: [1, 1, 1]}, resolution: 32x24,"
        " samples: 4, guiding: false, exposure: 0.00001, frames: '2,4', output: '-yaml/#.exr'}"
    )
    expected = tilefarm.render("-shot.yaml", devices="cpu").wait().outputs
    job |= {
        "scene": Path("cards.obj"),
        "camera": {"position": np.array([0, 0, 5], np.float32)},
        "resolution": (np.int64(32), 24),
        "guiding": np.False_,
        "exposure": 1e-5,
        "frames": range(2, 6, 2),
        "output": Path('🪑 "a": b/#.exr'),
    }
    outputs = tilefarm.render(job, devices="cpu").wait().outputs
    assert outputs == [studio / '🪑 "a": b/2.exr', studio / '🪑 "a": b/4.exr']
    assert [path.read_bytes() for path in outputs] == [path.read_bytes() for path in expected]
    assert not list(studio.glob("*.json"))


def test_the_same_dict_skips_its_finished_frames_and_another_has_its_own(job: Job, studio: Path) -> None:
    del job["output"]
    [first] = tilefarm.render(job, devices="cpu").wait().jobs
    assert first.outputs[1][0].parent == studio / "output"
    [other] = tilefarm.render(job | {"seed": 1}, devices="cpu").wait().jobs
    assert other.outputs[1] != first.outputs[1]
    [again] = tilefarm.render(dict(reversed(job.items())) | {"frames": [1, 2]}, devices="cpu").wait().jobs
    assert (again.name, again.skipped, list(again.outputs)) == (first.name, [1], [1, 2])
    assert again.outputs[1] == first.outputs[1]


def test_a_dict_too_long_for_a_command_line_is_taken(job: Job) -> None:
    [report] = tilefarm.check(job | {"x-notes": ["a long note" * 10] * 2000, "frames": range(1, 100_001)})
    assert report["settings"]["frames"] == "1-100000"


def test_a_dict_keeps_its_file_while_any_command_uses_it(endless: Job, studio: Path) -> None:
    with tilefarm.render(endless, devices="cpu") as run:
        name = next(iter(run)).job
        assert tilefarm.status(endless)[0]["job"] == name
        assert (studio / name).exists()
    assert not (studio / name).exists()


def test_overrides_win_over_the_dict(job: Job, studio: Path) -> None:
    [report] = tilefarm.check(
        job | {"frames": 9, "exposure": 5},
        frames=np.array([-2, 3, 7]),
        samples=7,
        resolution=(8, 6),
        seed=0,
        tile_size=None,
        output=["a/#.exr", Path("[b]/#.png")],
        checkpoint_every=timedelta(minutes=2),
        keep_checkpoint=True,
        set={"exposure": np.float32(1.5), "crop": {"x": 2}, "passes": {"depth"}, "transparent": True},
    )
    expected = {
        "frames": "-2,3,7",
        "samples": 7,
        "resolution": [8, 6],
        "output": [f"{studio}/a/#.exr", f"{studio}/[b]/#.png"],
        "checkpoint": {"dir": f"{studio}/a/.checkpoints", "every": 120, "keep": True},
        "exposure": 1.5,
        "crop": {"x": 2, "y": 0, "width": 6, "height": 6},
        "passes": ["depth"],
        "transparent": True,
    }
    assert {key: report["settings"][key] for key in expected} == expected
    assert tilefarm.check(job, frames=range(10, 0, -4))[0]["settings"]["frames"] == "2-10:4"


def test_the_typed_options_are_the_flags_of_render() -> None:
    with pytest.raises(tilefarm.BadInputError, match=r"(?s)unexpected argument '--sample'.*'--samples'$"):
        tilefarm.render("cards.obj", sample=1).wait()  # type: ignore[call-arg]
    usage = subprocess.check_output([tilefarm.find_binary(), "render", "--help"], text=True)
    typed = {name.replace("_", "-") for name in tilefarm.RenderOptions.__annotations__}
    assert typed == set(re.findall(r"(?m)^ +(?:-., )?--([a-z-]+)", usage)) - {"help", "progress"}


def test_a_value_that_no_manifest_can_hold_is_refused(job: Job) -> None:
    with pytest.raises(TypeError, match="complex"):
        tilefarm.render(job | {"exposure": 1j})
    with pytest.raises(ValueError, match="range"):
        tilefarm.render(job | {"exposure": np.nan})
    with pytest.raises(ValueError, match=r"caf.*not UTF-8"):
        tilefarm.render(job | {"scene": b"caf\xe9.obj"})


def test_a_long_and_uneven_list_of_frames_fits_in_an_argument(job: Job) -> None:
    frames = [*range(1, 30_000), 30_001, *range(40_010, 40_000, -2)]
    assert tilefarm.check(job, frames=frames)[0]["settings"]["frames"] == "1-29999,30001,40002-40010:2"
    with pytest.raises(tilefarm.BadInputError, match="at most 1000000 frames"):
        tilefarm.render(job, frames=range(4_000_000_000)).wait()


def test_a_written_manifest_is_the_same_render(job: Job) -> None:
    tilefarm.render(job, devices="cpu").wait()
    [status] = tilefarm.status(tilefarm.write_manifest(job | {"frames": [1, 2]}, "cards.json"), verify=True)
    assert (status["job"], status["done"], status["missing"]) == ("cards.json", 1, 1)


def test_check_and_status_raise_for_a_bad_job_unless_told_not_to(job: Job) -> None:
    job["scene"] = "card.obj"
    for command in (tilefarm.check, tilefarm.status):
        with pytest.raises(tilefarm.BadInputError, match=r"did you mean `cards\.obj`"):
            command(job)
    [report] = tilefarm.check(job, strict=False)
    assert not report["ok"] and "card.obj" in report["error"]


def test_labels_gets_the_job_the_folder_and_the_overrides(stand_in: StandIn) -> None:
    binary = stand_in('printf "%s\\n" "$@" >words')
    assert tilefarm.labels("a.yaml", to="my labels", frames=[1, 3], binary=binary) == Path("my labels")
    assert Path("words").read_text().splitlines() == ["labels", "a.yaml", "--to=my labels", "--frames=1,3"]
    with pytest.raises(tilefarm.CannotWriteError, match=r"^the disk is full$"):
        tilefarm.labels("a.yaml", to="labels", binary=stand_in("echo 'error: the disk is full' >&2; exit 74"))


def test_a_binary_that_is_named_is_never_replaced_by_another(monkeypatch: pytest.MonkeyPatch, job: Job) -> None:
    real = tilefarm.find_binary()
    Path("tilefarm").symlink_to(real)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    monkeypatch.setenv("TILEFARM_BINARY", "cards.obj")
    with pytest.raises(tilefarm.Error, match=r"cards\.obj is not a program"):
        tilefarm.render(job)
    assert not list(Path().glob("*.json"))
    assert tilefarm.find_binary(real) == real


def test_an_installed_package_finds_the_binary_of_its_wheel_before_the_paths(studio: Path) -> None:
    packages = studio / "venv/lib/python3/site-packages"
    shutil.copytree(Path(tilefarm.__file__).parent, packages / "tilefarm")
    (packages / "tilefarm-1.dist-info").mkdir()
    (packages / "tilefarm-1.dist-info/RECORD").write_text("../../../bin/tilefarm,,\n")
    for folder in ("venv/bin", "elsewhere"):
        Path(folder).mkdir()
        Path(folder, "tilefarm").write_text(f'#!/bin/sh\necho {folder} "$@"\n')
        Path(folder, "tilefarm").chmod(0o755)

    def answer() -> str:
        environment = {"PYTHONPATH": str(packages), "PATH": str(studio / "elsewhere")}
        return subprocess.check_output([sys.executable, "-m", "tilefarm", "devices"], env=environment, text=True)

    assert answer() == "venv/bin devices\n"
    Path("venv/bin/tilefarm").unlink()
    assert answer() == "elsewhere devices\n"
