"""Writing manifests, and sending a copy's frames where the original's go."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from .commands import Refusal


def write(path: Path, keys: Mapping[str, object]) -> None:
    """JSON is YAML, and quotes any name. YAML has no escapes for surrogate pairs, and more characters that need one."""
    text = json.dumps(keys, indent=2, ensure_ascii=False)
    text = re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text + "\n", encoding="utf-8")
    draft.replace(path)


def rebased(output: str, written: str, copy_folder: Path, blend_folder: Path) -> Path:
    """`output` is what tilefarm made of the output path `written`, when it took `//` for the folder of the copy."""
    relative = re.sub(r"^(//|\{blend_dir\})/*", "", written.replace("\\", "/"))
    climb = Path(*(part for part in Path(os.path.normpath(relative)).parts if part == ".."))
    for start in (Path(), climb):
        theirs, ours = (os.path.normpath(folder / start) for folder in (copy_folder, blend_folder))
        if Path(output).is_relative_to(theirs):
            return ours / Path(output).relative_to(theirs)
    return Path(output)


def pattern(frames: Path, manifest_folder: Path) -> str:
    """A `#` in a folder's name would be taken for the frame's number, unless the manifest is in that folder too."""
    if "{job}" in str(frames):
        raise Refusal(f"Frames cannot go to {frames}, since {{job}} stands for the job's name. Choose another path")
    if "#" not in str(frames.parent):
        return str(frames)
    folder = os.path.relpath(frames.parent.resolve(), manifest_folder)
    if "#" in folder:
        raise Refusal(f"Frames cannot go to {frames.parent}, since a # stands for their number. Rename the folder")
    return f"./{folder}/{frames.name}"


def movie_beside(frames: Path, fallback: str, first: int, last: int) -> Path:
    """`shot_####.png` gives `shot.0001-0048.mp4`, so a few frames that are redone do not replace the shot's movie."""
    name = re.sub(r"[._ -]?#+", "", frames.stem).strip("._ -")
    return frames.with_name(f"{name or fallback}.{first:04}-{last:04}.mp4")


def without_copy(message: str, copy_folder: Path, name: str) -> str:
    """A message starts with the files that it is about, and the artist knows nothing of those."""
    own = rf"(?:{re.escape(str(copy_folder))}/)?(?:source\.yaml|{re.escape(name)}\.(?:blend|tfscene|yaml))"
    return re.sub(rf"^(?:{own}(?::\d+:\d+)?: )+", "", message, flags=re.MULTILINE)
