# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Aims a virtual camera at each feature of a fitted face, and blends what a network sees there into its points."""

import numpy as np

from libc.math cimport atan2, cos, exp, fabs, hypot, sin

from face_tracker_ros.tracking.geometry._axes cimport upright

cdef double MARGIN_PX = 2
cdef double LAPLACE_TO_GAUSS = 1 / 3.0


cdef class Framer:
    """Each crop has a row of `anchors` and one of `points`: indices below `count`. Odd crops are mirrored.

    The points are those of the network's rows, with -1 for a row that is not used.
    """

    cdef Py_ssize_t count
    cdef Py_ssize_t[:, ::1] anchors, points
    cdef double[:, ::1] centres, axes, placed
    cdef float[:, ::1] deflections
    cdef double reach_x, reach_y, pixel_m, max_log_weight
    cdef object corners
    cdef readonly object facing

    def __init__(self, anchors, points, Py_ssize_t count, size_px, double px_per_m, double max_log_weight):
        self.anchors, self.points = anchors, points = np.array(anchors, np.intp), np.array(points, np.intp)
        if len(anchors) != len(points) or anchors.min() < 0 or max(anchors.max(), points.max()) >= count:
            raise ValueError("the anchors, the points and their count do not match")
        self.count, self.pixel_m, self.max_log_weight = count, 1 / px_per_m, max_log_weight
        self.reach_y, self.reach_x = (size_px[0] - 1) / 2, (size_px[1] - 1) / 2
        self.centres, self.axes = np.zeros((len(anchors), 3)), np.zeros((len(anchors), 9))
        self.placed = self.corners = np.zeros((4 * len(anchors), 3))
        self.deflections = self.facing = np.zeros((len(anchors), 2), np.float32)

    def frame(self, const double[:, ::1] points, const double[:, ::1] rotation):
        cdef Py_ssize_t crop, i, j
        cdef double ahead[3]
        cdef double *axes
        cdef double gain
        if not (points.shape[0] >= self.count and points.shape[1] == rotation.shape[0] == rotation.shape[1] == 3):
            raise ValueError("an array has the wrong shape")
        for crop in range(self.anchors.shape[0]):
            axes = &self.axes[crop, 0]
            for j in range(3):
                self.centres[crop, j] = 0
                for i in range(self.anchors.shape[1]):
                    self.centres[crop, j] += points[self.anchors[crop, i], j] / self.anchors.shape[1]
            upright(&rotation[0, 0], &self.centres[crop, 0], axes)
            if crop & 1:
                axes[0], axes[3], axes[6] = -axes[0], -axes[3], -axes[6]
            for j in range(3):
                ahead[j] = axes[j] * rotation[0, 0] + axes[3 + j] * rotation[1, 0] + axes[6 + j] * rotation[2, 0]
                for i in range(4):
                    self.placed[4 * crop + i, j] = self.centres[crop, j] + self.pixel_m * (
                        (1 if i & 1 else -1) * self.reach_x * axes[3 * j]
                        + (1 if i & 2 else -1) * self.reach_y * axes[3 * j + 1])
            gain = hypot(ahead[0], ahead[1]) + 1e-12
            gain = atan2(gain, -ahead[2]) / gain
            self.deflections[crop, 0], self.deflections[crop, 1] = gain * ahead[0], gain * ahead[1]
        return self.corners

    def direction(self, Py_ssize_t crop, double right, double down):
        if not 0 <= crop < self.axes.shape[0]:
            raise IndexError(crop)
        cdef double angle = hypot(right, down) + 1e-12
        cdef double x = right * sin(angle) / angle, y = down * sin(angle) / angle, z = -cos(angle)
        cdef double *a = &self.axes[crop, 0]
        return a[0] * x + a[1] * y + a[2] * z, a[3] * x + a[4] * y + a[5] * z, a[6] * x + a[7] * y + a[8] * z

    def centre(self, Py_ssize_t crop):
        if not 0 <= crop < self.axes.shape[0]:
            raise IndexError(crop)
        return self.centres[crop, 0], self.centres[crop, 1], self.centres[crop, 2]

    def blend(self, const float[:, ::1] seen, columns, double[:, ::1] points, double[::1] precision,
              double[::1] confidence, double say, bint always_judges):
        cdef Py_ssize_t first, step, first_logit, logit_step, crop, i, j, index, rows = self.points.shape[1]
        cdef double local[3]
        cdef double spill, visible, weight
        cdef double *axes
        cdef const float *row
        first, step, first_logit, logit_step = columns
        if not (seen.shape[0] == self.points.shape[0] and points.shape[1] == 3 and min(first, step, logit_step) >= 0
                and max(first + (rows - 1) * step + 2, first_logit + (rows - 1) * logit_step) < seen.shape[1]
                and min(points.shape[0], precision.shape[0], confidence.shape[0]) >= self.count):
            raise ValueError("an array has the wrong shape")
        for crop in range(seen.shape[0]):
            axes, spill = &self.axes[crop, 0], -MARGIN_PX
            for i in range(rows):
                if self.points[crop, i] >= 0:
                    self.locate(crop, &points[self.points[crop, i], 0], local)
                    spill = max(spill, fabs(local[0]) - self.reach_x, fabs(local[1]) - self.reach_y)
            spill = min(spill / MARGIN_PX + 1, 1)
            for i in range(rows):
                index, row = self.points[crop, i], &seen[crop, first + i * step]
                if index < 0:
                    continue
                visible = 1 / (1 + exp(-seen[crop, first_logit + i * logit_step])) if first_logit >= 0 else 1
                confidence[index] *= 1 - (1 if always_judges else min(say, 1) * (1 - spill)) * (1 - visible)
                weight = say * (1 - spill) * visible * LAPLACE_TO_GAUSS * exp(2 * min(row[2], self.max_log_weight))
                weight /= self.pixel_m * self.pixel_m
                if weight > 0:
                    precision[index] += weight
                    self.locate(crop, &points[index, 0], local)
                    weight *= local[2] * self.pixel_m / precision[index]
                    for j in range(3):
                        points[index, j] += weight * ((row[0] - local[0]) * axes[3 * j]
                                                      + (row[1] - local[1]) * axes[3 * j + 1])

    cdef void locate(self, Py_ssize_t crop, const double *point, double *local):
        """A point's pixel from the crop's middle, and its depth over that of the crop's centre."""
        cdef double *axes = &self.axes[crop, 0]
        cdef double *centre = &self.centres[crop, 0]
        cdef int j
        for j in range(3):
            local[j] = axes[j] * point[0] + axes[3 + j] * point[1] + axes[6 + j] * point[2]
        local[2] /= axes[2] * centre[0] + axes[5] * centre[1] + axes[8] * centre[2]
        local[0], local[1] = local[0] / (local[2] * self.pixel_m), local[1] / (local[2] * self.pixel_m)
