"""Gaze and eye state, and what is said of eyes and mouths that are hidden. The labels are `labels.tags`."""

from collections.abc import Iterator

from face_tracker_ros import Face
from face_tracker_ros.training.labels.tags import has_tag
from face_tracker_ros.training.validation.stills import Found, Groups, median, percent, table

_NOT_OPEN = ("sunglasses", "eyes_unclear", "eyes_closed")
_NOT_BARE = ("mouth_hidden", "mouth_unclear")


def by_group(found: Found, groups: Groups) -> Iterator[str]:
    """A photograph tells where the eyes look only if they look into the lens."""
    everybody = groups["All"]
    groups = groups | {
        "With glasses": [file for file in everybody if has_tag(file, "glasses")],
        "Without glasses": [file for file in everybody if not has_tag(file, "glasses")],
    }
    rows = []
    for name, files in groups.items():
        awake = _faces(found, [file for file in files if not any(has_tag(file, tag) for tag in _NOT_OPEN)])
        looking = _faces(found, [file for file in files if has_tag(file, "lens")])
        errors = [face.gaze.to_camera_deg if face.gaze else 180.0 for face in looking]
        bare = _faces(found, [file for file in files if not any(has_tag(file, tag) for tag in _NOT_BARE)])
        rows.append((name, len(awake), *_states(awake)[:2], len(looking), median(errors), _states(bare)[3]))
    columns = "With open eyes", "Called open, %", "Called closed, %", "Looking at the lens", "Median gaze error"
    yield table(("FairFace group", *columns, "Bare mouths given, %"), rows)


def when_hidden(found: Found) -> Iterator[str]:
    rows = []
    for tag in ("eyes_closed", "eyes_down", "sunglasses", *_NOT_BARE):
        files = [file for file in found if has_tag(file, tag)]
        faces = _faces(found, files)
        rows.append((tag, len(files), len(faces), *_states(faces)))
    columns = "Photographs", "Found", "Called open, %", "Called closed, %", "Any eye given, %", "Mouth given, %"
    yield table(("Tag", *columns), rows)


def _faces(found: Found, files: list[str]) -> list[Face]:
    return [face for file in files if (face := found[file])]


def _states(faces: list[Face]) -> list[str]:
    return [
        percent([face.eyes == "open" for face in faces]),
        percent([face.eyes == "closed" for face in faces]),
        percent([face.openness[:2] != (None, None) for face in faces]),
        percent([face.openness.mouth is not None for face in faces]),
    ]
