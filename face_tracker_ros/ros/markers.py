"""Faces for rviz: a few markers each, since a marker costs as much as a few hundred points."""

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from face_tracker_ros.drawing import EDGES
from face_tracker_ros.ros.result import Result

_PRIMARY = ColorRGBA(r=0.35, g=1.0, b=0.35, a=1.0)
_OTHER = ColorRGBA(r=0.4, g=0.7, b=1.0, a=1.0)
_GAZE = ColorRGBA(r=1.0, g=1.0, b=0.0, a=1.0)
_GAZE_M = 0.25
_ARROW = Vector3(x=4e-3, y=1.2e-2, z=2e-2)
_LIFETIME = Duration(sec=1)
_OUTLINE = EDGES.ravel().tolist()


def markers(result: Result) -> MarkerArray:
    """The first marker clears the last frame's. A face in fallback has no place in space, and so no marker."""
    drawn = [Marker(header=result.header, action=Marker.DELETEALL)]
    for index, face in enumerate(result.faces):
        if face.points_3d is None:
            continue
        points = [Point(x=x, y=y, z=z) for x, y, z in face.points_3d.tolist()]
        style = {"header": result.header, "id": index, "color": _PRIMARY if face.primary else _OTHER}
        drawn += [
            Marker(ns="points", type=Marker.SPHERE_LIST, points=points, scale=Vector3(x=3e-3, y=3e-3, z=3e-3), **style),
            Marker(ns="outline", type=Marker.LINE_LIST, points=[points[i] for i in _OUTLINE], **style),
        ]
        drawn[-1].scale.x = 1.5e-3
        if face.gaze:
            ends = [face.gaze.origin, face.gaze.origin + _GAZE_M * face.gaze.direction]
            arrow = [Point(x=x, y=y, z=z) for x, y, z in (end.tolist() for end in ends)]
            drawn.append(Marker(ns="gaze", type=Marker.ARROW, points=arrow, scale=_ARROW, **style | {"color": _GAZE}))
    for marker in drawn:
        marker.lifetime = _LIFETIME
    return MarkerArray(markers=drawn)
