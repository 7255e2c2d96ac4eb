"""Draws the manual's chart of the landmarks, and the README's picture: python docs/images/draw.py"""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from face_tracker_ros import Camera, FaceTracker, triangles
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.synthetic.cabin import with_hand
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression

HERE = Path(__file__).parent


def chart() -> None:
    ahead, left, up = 1000 * ShapeModel.load().mean.T
    across = 85 * np.arctan2(left, ahead + 95)
    figure = Figure((14, 10.4), constrained_layout=True)
    axes = figure.add_subplot(aspect="equal", title="The 238 landmarks, unrolled. The person's right is on the left")
    axes.axis("off")
    axes.triplot(across, up, triangles(), c="0.85", lw=0.6)
    groups = {
        "0-69: iBUG's 68, and the pupils": (range(70), "#d55e00"),
        f"70-{SEARCHED - 1}: also searched for": (range(70, SEARCHED), "#0072b2"),
        f"{SEARCHED}-237: placed by the shape model": (range(SEARCHED, len(up)), "0.4"),
    }
    for label, (indices, colour) in groups.items():
        axes.plot(across[indices], up[indices], ".", c=colour, label=label)
        for index in indices:
            offset = (0, -9 if 65 <= index <= 67 or index in (40, 41, 46, 47) else 3)
            place = across[index], up[index]
            axes.annotate(str(index), place, offset, textcoords="offset points", c=colour, size=7.5, ha="center")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0.02), ncol=3)
    figure.savefig(HERE / "landmarks.png", dpi=90)


def picture() -> None:
    camera, tiles = Camera.default(320, 400, 36), []
    for person, angles_deg, expression, hand in [
        (0, (14, -4, 0), Expression(smile=0.8, gaze_left=-0.24, gaze_up=-0.07), False),
        (3, (-8, 0, 4), Expression(gaze_left=-0.45, gaze_up=-0.2), False),
        (5, (72, 0, 0), Expression(gaze_left=0.1), False),
        (2, (-12, 10, -10), Expression(1, 1), True),
    ]:
        rotation, tracker = turned(*angles_deg), FaceTracker(camera=camera)
        image, points = ArtificialDriver(person).render(
            camera, rotation, (0, 0.02, 0.62) + rotation @ (0.07, 0, 0.03), expression
        )
        image = with_hand(image, points[57] + (0, 25), 90) if hand else image
        faces = [tracker.process(image + np.uint8(frame % 2), frame / 30) for frame in range(30)][-1]
        tiles.append(draw_faces(image, faces, camera))
    cv2.imwrite(str(HERE / "tracked.jpg"), np.hstack(tiles))


if __name__ == "__main__":
    chart()
    picture()
