"""Draws what the tracker found, for the overlay video and the node's debug image."""

from collections.abc import Sequence

import cv2
import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.tracking.face import Face, Pose, State

Colour = tuple[int, int, int]

_COLOURS = {State.TRACKING: (90, 255, 90), State.FALLBACK: (0, 190, 255), State.SEARCHING: (230, 230, 230)}
_HIDDEN = (150, 150, 150)
_AXIS_COLOURS = ((40, 40, 255), (40, 210, 40), (255, 130, 30))
_GAZE_COLOUR = (0, 255, 255)
_GAZE_M = 0.12
_ATTENTION = {True: "attending", False: "not attending", None: "attention unknown"}
_AXIS_M = 0.09
_SEEN = 0.3
_SHIFT = 4

_OPEN = (range(17), range(17, 22), range(22, 27), range(27, 31), range(31, 36))
_CLOSED = (range(36, 42), range(42, 48), range(48, 60), range(60, 68))
EDGES = np.array([(i, i + 1) for part in _OPEN + _CLOSED for i in part[:-1]] + [(p[-1], p[0]) for p in _CLOSED])
"""The pairs of landmarks that outline the jaw, brows, nose, eyes and lips."""


def draw_faces(image: np.ndarray, faces: Sequence[Face], camera: Camera | None) -> np.ndarray:
    """A BGR copy of a grey or BGR image with landmarks, the head's axes, the gaze and a caption.

    A tracked face is green, one in fallback amber, and hidden points are grey. The gaze is yellow, and the axes
    x, y and z are red, green and blue.
    """
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else np.array(image, order="C")
    height, width = canvas.shape[:2]
    scale = max(min(width, height) / 480, 0.75)
    for face in faces:
        _draw_landmarks(canvas, face, round(scale))
        if face.pose is not None and camera is not None:
            _draw_axes(canvas, face.pose, camera.for_image(width, height), round(2 * scale))
            if face.gaze:
                _draw_gaze(canvas, face, camera.for_image(width, height), round(2 * scale))
        lines = [f"{face.id} {face.state.value} {face.quality:.2f}"]
        if face.pose is not None:
            lines.append("yaw {} pitch {} roll {}".format(*map(round, face.pose.angles_deg)))
            lines.append(f"eyes {face.eyes or 'unknown'}, {_ATTENTION[face.attention.attending]}")
        _draw_caption(canvas, lines, face.landmarks, _COLOURS[face.state], scale)
    if not faces:
        _draw_caption(canvas, [State.SEARCHING.value], np.zeros((1, 2)), _COLOURS[State.SEARCHING], scale)
    return canvas


def _fixed_point(pixels: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(pixels, -30000, 30000) * (1 << _SHIFT)).astype(np.int32)


def _draw_landmarks(canvas: np.ndarray, face: Face, thickness: int) -> None:
    points, seen = _fixed_point(face.landmarks), face.confidence >= _SEEN
    outlined = seen[EDGES].all(1)
    for colour, edges in ((_HIDDEN, EDGES[~outlined]), (_COLOURS[face.state], EDGES[outlined])):
        cv2.polylines(canvas, list(points[edges]), False, colour, thickness, cv2.LINE_AA, _SHIFT)
    for x, y in points[seen].tolist():
        cv2.circle(canvas, (x, y), thickness * 12, _COLOURS[face.state], cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _draw_axes(canvas: np.ndarray, pose: Pose, camera: Camera, thickness: int) -> None:
    ends = pose.translation + _AXIS_M * np.vstack([np.zeros(3), pose.matrix.T])
    origin, *tips = _fixed_point(camera.project(ends)).tolist()
    for tip, colour in reversed(list(zip(tips, _AXIS_COLOURS, strict=True))):
        cv2.line(canvas, tuple(origin), tuple(tip), colour, thickness, cv2.LINE_AA, _SHIFT)


def _draw_gaze(canvas: np.ndarray, face: Face, camera: Camera, thickness: int) -> None:
    """A line from each pupil that can be seen, with a dot at its end."""
    assert face.gaze and face.points_3d is not None
    for pupil, openness in zip(face.points_3d[68:70], face.openness, strict=False):
        if openness is not None:
            start, tip = map(
                tuple, _fixed_point(camera.project([pupil, pupil + _GAZE_M * face.gaze.direction])).tolist()
            )
            cv2.line(canvas, start, tip, _GAZE_COLOUR, thickness, cv2.LINE_AA, _SHIFT)
            cv2.circle(canvas, tip, (3 * thickness) << (_SHIFT - 1), _GAZE_COLOUR, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _draw_caption(canvas: np.ndarray, lines: list[str], points: np.ndarray, colour: Colour, scale: float) -> None:
    """Write on a darkened box over the points, or under them where the image has no room."""
    font, size, stroke = cv2.FONT_HERSHEY_SIMPLEX, 0.42 * scale, round(scale)
    margin, spacing = round(4 * scale), round(15 * scale)
    width = max(cv2.getTextSize(line, font, size, stroke)[0][0] for line in lines) + 2 * margin
    height = spacing * len(lines) + margin
    over, under = points[:, 1].min() - height - spacing, points[:, 1].max() + margin
    left = int(max(0, min(points[:, 0].min(), canvas.shape[1] - width)))
    top = int(max(0, min(over if over >= 0 else under, canvas.shape[0] - height)))
    canvas[top : top + height, left : left + width] //= 3
    for row, line in enumerate(lines, 1):
        cv2.putText(
            canvas, line, (left + margin, top + row * spacing - stroke), font, size, colour, stroke, cv2.LINE_AA
        )
