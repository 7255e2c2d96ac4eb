# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""OpenCV's pinhole and fisheye lens models, continued so that each direction has a pixel of its own.

A calibrated polynomial turns round somewhere outside the image, and would show what lies beyond inside it.
From the angle where that begins, a lens goes on outwards in a straight line.
"""

from libc.math cimport M_PI, atan2, cos, fabs, sin, sqrt, tan

cdef double WIDEST_PINHOLE = 1.55
cdef double FLATTEST_SLOPE = 0.05


cdef struct Point:
    double x
    double y


cdef class Lens:
    cdef double fx, fy, cx, cy, k1, k2, k3, k4, k5, k6, p1, p2
    cdef double limit, limit_tan2, outer_slope
    cdef bint fisheye, ideal

    def __init__(self, double fx, double fy, double cx, double cy, tuple distortion, bint fisheye):
        self.fx, self.fy, self.cx, self.cy, self.fisheye = fx, fy, cx, cy, fisheye
        self.ideal = not fisheye and not any(distortion)
        if fisheye:
            self.k1, self.k2, self.k3, self.k4 = (distortion + (0.0,) * 4)[:4]
        elif not self.ideal:
            self.k1, self.k2, self.p1, self.p2, self.k3, self.k4, self.k5, self.k6 = (distortion + (0.0,) * 8)[:8]
        self.limit = WIDEST_PINHOLE if self.ideal else self.turning_angle()
        self.limit_tan2 = 0 if fisheye else tan(self.limit) * tan(self.limit)
        self.outer_slope = 1 + self.limit_tan2

    cdef double turning_angle(self):
        """The angle from the axis up to which the image grows outwards in every direction."""
        cdef double step = 0.005, limit = M_PI if self.fisheye else WIDEST_PINHOLE
        cdef double angle, last, radius, dx, dy
        cdef Point p
        cdef int spoke
        for spoke in range(1 if self.fisheye else 24):
            dx, dy, angle, last = cos(spoke * M_PI / 12), sin(spoke * M_PI / 12), 0, 0
            while angle < limit:
                p = self.calibrated(angle + step, dx, dy)
                radius = p.x * dx + p.y * dy
                if not radius - last > FLATTEST_SLOPE * step:
                    limit = max(angle - step, 0.0)
                angle, last = angle + step, radius
        return limit

    cdef inline Point distorted(self, double x, double y):
        cdef double r2 = x * x + y * y
        cdef double gain = 1 + r2 * (self.k1 + r2 * (self.k2 + r2 * self.k3))
        gain /= 1 + r2 * (self.k4 + r2 * (self.k5 + r2 * self.k6))
        return Point(
            x * gain + 2 * self.p1 * x * y + self.p2 * (r2 + 2 * x * x),
            y * gain + 2 * self.p2 * x * y + self.p1 * (r2 + 2 * y * y),
        )

    cdef inline Point calibrated(self, double angle, double dx, double dy):
        """The model as published, for the ray at `angle` from the axis towards the unit vector (dx, dy)."""
        cdef double a2 = angle * angle, radius
        if self.fisheye:
            radius = angle * (1 + a2 * (self.k1 + a2 * (self.k2 + a2 * (self.k3 + a2 * self.k4))))
            return Point(radius * dx, radius * dy)
        radius = tan(angle)
        return self.distorted(radius * dx, radius * dy)

    cdef inline Point continued(self, double angle, double dx, double dy):
        if angle <= self.limit:
            return self.calibrated(angle, dx, dy)
        cdef Point edge = self.calibrated(self.limit, dx, dy)
        cdef double beyond = (angle - self.limit) * self.outer_slope
        return Point(edge.x + beyond * dx, edge.y + beyond * dy)

    cdef inline Point miss(self, double u, double v, Point target):
        """How far from `target` a ray lands. The length of (u, v) is the ray's angle from the axis."""
        cdef double angle = sqrt(u * u + v * v)
        cdef Point p = self.continued(angle, u / angle, v / angle) if angle > 0 else Point(0, 0)
        return Point(p.x - target.x, p.y - target.y)

    cdef Point inverse(self, Point target, double radius):
        """The (u, v) that lands on `target`: bisection along the radius, then damped Newton steps."""
        cdef double dx = target.x / radius, dy = target.y / radius, low = 0, high = M_PI, h = 1e-7
        cdef double u, v, du, dv, determinant
        cdef Point error, by_u, by_v, trial
        cdef int _step, _halving
        for _step in range(12):
            trial = self.continued((low + high) / 2, dx, dy)
            if trial.x * dx + trial.y * dy < radius:
                low = (low + high) / 2
            else:
                high = (low + high) / 2
        u, v = dx * (low + high) / 2, dy * (low + high) / 2
        error = self.miss(u, v, target)
        for _step in range(30):
            if not fabs(error.x) + fabs(error.y) > 1e-11:
                break
            by_u, by_v = self.miss(u + h, v, target), self.miss(u, v + h, target)
            by_u, by_v = Point(by_u.x - error.x, by_u.y - error.y), Point(by_v.x - error.x, by_v.y - error.y)
            determinant = (by_u.x * by_v.y - by_v.x * by_u.y) / h
            du = (by_v.x * error.y - by_v.y * error.x) / determinant
            dv = (by_u.y * error.x - by_u.x * error.y) / determinant
            for _halving in range(8):
                trial = self.miss(u + du, v + dv, target)
                if trial.x * trial.x + trial.y * trial.y < error.x * error.x + error.y * error.y:
                    u, v, error = u + du, v + dv, trial
                    break
                du, dv = du / 2, dv / 2
            else:
                break
        return Point(u, v)

    def project(self, const double[:, :] points, double[:, ::1] pixels):
        if points.shape[1] != 3 or pixels.shape[1] != 2 or points.shape[0] != pixels.shape[0]:
            raise ValueError("Points must have the shape (n, 3)")
        cdef double x, y, z, off_axis
        cdef Point p
        cdef Py_ssize_t i
        for i in range(points.shape[0]):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            if z > 0 and x * x + y * y < self.limit_tan2 * z * z:
                p = Point(x / z, y / z) if self.ideal else self.distorted(x / z, y / z)
            else:
                off_axis = sqrt(x * x + y * y)
                if off_axis == 0:
                    p = self.continued(0 if z > 0 else M_PI, 1, 0)
                else:
                    p = self.continued(atan2(off_axis, z), x / off_axis, y / off_axis)
            pixels[i, 0], pixels[i, 1] = self.fx * p.x + self.cx, self.fy * p.y + self.cy

    def rays(self, const double[:, :] pixels, double[:, ::1] rays):
        if pixels.shape[1] != 2 or rays.shape[1] != 3 or rays.shape[0] != pixels.shape[0]:
            raise ValueError("Pixels must have the shape (n, 2)")
        cdef double r2, scale, angle
        cdef Point p
        cdef Py_ssize_t i
        for i in range(pixels.shape[0]):
            p = Point((pixels[i, 0] - self.cx) / self.fx, (pixels[i, 1] - self.cy) / self.fy)
            r2 = p.x * p.x + p.y * p.y
            if r2 < (self.limit_tan2 if self.ideal else 1e-18):
                scale = 1 / sqrt(1 + r2)
                rays[i, 0], rays[i, 1], rays[i, 2] = p.x * scale, p.y * scale, scale
            else:
                p = self.inverse(p, sqrt(r2))
                angle = sqrt(p.x * p.x + p.y * p.y)
                scale = sin(min(angle, M_PI)) / angle
                rays[i, 0], rays[i, 1], rays[i, 2] = p.x * scale, p.y * scale, cos(min(angle, M_PI))
