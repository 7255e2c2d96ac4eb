"""Real people, from the sample pictures of matplotlib and scikit-image. The points were placed by MediaPipe."""

import cv2
import numpy as np
from matplotlib import cbook
from skimage import data

MARKED = [68, 69, 30, 48, 54]
"""The pupils, the tip of the nose and the corners of the mouth."""
PEOPLE = {
    "hopper": (
        cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", False)))[:512],
        [(222, 192), (306, 187), (266, 238), (234, 279), (302, 276)],
    ),
    "astronaut": (
        np.ascontiguousarray(data.astronaut()[..., ::-1]),
        [(203, 101), (246, 103), (223, 126), (202, 139), (244, 140)],
    ),
}


def with_cup(image, at, width_px):
    """A photographed espresso cup, whose rim and coffee resemble lips and a tongue."""
    coffee, opacity = data.coffee()[..., ::-1], np.zeros((400, 600, 3))
    for middle, radii in (((290, 113), (117, 95)), ((288, 160), (108, 105)), ((222, 270), (28, 40))):
        cv2.ellipse(opacity, middle, radii, 0, 0, 360, (1, 1, 1), cv2.FILLED)
    scale = width_px / 234
    warp = np.column_stack([scale * np.eye(2), at - scale * np.array([290, 130])])
    cup, opacity = (
        cv2.warpAffine(cv2.GaussianBlur(layer, (0, 0), 0.4 / scale), warp, image.shape[1::-1])
        for layer in (coffee * opacity, opacity)
    )
    return (image * (1 - opacity) + 0.8 * cup).astype(np.uint8)


def placed(name, pupils_px=50, roll_deg=0, at=(320, 200)):
    """A 640x480 picture with the eyes at this place, and its marked points."""
    image, points = PEOPLE[name][0], np.array(PEOPLE[name][1], float)
    middle = points[:2].mean(0)
    warp = cv2.getRotationMatrix2D(tuple(middle), roll_deg, pupils_px / np.linalg.norm(points[0] - points[1]))
    warp[:, 2] += at - middle
    return cv2.warpAffine(image, warp, (640, 480), borderValue=(90, 90, 90)), points @ warp[:, :2].T + warp[:, 2]
