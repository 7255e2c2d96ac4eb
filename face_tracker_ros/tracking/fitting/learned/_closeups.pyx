# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Frames the close-ups on the patches' targets, and blends what they see into those targets."""

import numpy as np

from libc.math cimport fabs

cdef extern from "math.h":
    float expf(float) nogil

cdef double MARGIN_PX = 2
cdef float MAX_LOG_WEIGHT = 2.5
cdef float LAPLACE_TO_GAUSS = 1 / 3.0


cdef class Framer:
    """Each crop has its `anchors` and its `points`: lists of indices into `count` targets. Odd crops are mirrored.

    The points are those of the network's rows, with -1 for a row that is not used.
    """

    cdef Py_ssize_t count
    cdef Py_ssize_t[:, ::1] anchors, points
    cdef double[:, ::1] centres, placed
    cdef double[::1] shares, totals, spills
    cdef double reach, across, down
    cdef object corners

    def __init__(self, anchors, points, Py_ssize_t count, int size_px):
        used = set(np.concatenate(anchors)) | (set(np.concatenate(points)) - {-1})
        if len(anchors) != len(points) or not used <= set(range(count)):
            raise ValueError("the anchors, the points and the targets do not match")
        self.count, self.reach = count, (size_px - 1) / 2.0
        self.anchors = np.array([(crop, index) for crop, own in enumerate(anchors) for index in own], np.intp)
        self.points = np.array([(crop, index) for crop, own in enumerate(points) for index in own], np.intp)
        self.shares = 1 / np.bincount(self.anchors[:, 0])
        self.centres, self.totals = np.zeros((len(anchors), 2)), np.zeros(count)
        self.spills = np.zeros(len(anchors))
        self.placed = self.corners = np.zeros((4 * len(anchors), 2))

    def frame(self, const float[:, ::1] targets, double across, double down):
        """Each crop's four corners, row by row. One of its pixels along a row is (`across`, `down`) in the targets'."""
        cdef Py_ssize_t i, axis, crop
        if not (targets.shape[0] == self.count and targets.shape[1] == 2):
            raise ValueError("an array has the wrong shape")
        self.across, self.down = across, down
        self.centres[...] = 0
        for i in range(self.anchors.shape[0]):
            crop = self.anchors[i, 0]
            for axis in range(2):
                self.centres[crop, axis] += self.shares[crop] * targets[self.anchors[i, 1], axis]
        for i in range(self.placed.shape[0]):
            self.place(i // 4, self.reach * (1 if i & 1 else -1), self.reach * (1 if i & 2 else -1), &self.placed[i, 0])
        return self.corners

    def blend(self, const float[:, ::1] seen, float[:, ::1] targets, const float[:, ::1] weights,
              const float[::1] visibility, double say):
        """Move each target to the mean of itself and what the framed crops have `seen` of it, by their precisions.

        A crop loses its say as its targets near its edge, as in a wide yawn: it would draw them in.
        """
        cdef Py_ssize_t i, axis, crop, index
        cdef double pixel[2]
        cdef double precision, x, y, area = self.across * self.across + self.down * self.down
        if not (seen.shape[0] == self.points.shape[0] and seen.shape[1] == weights.shape[1] == 3
                and targets.shape[0] == weights.shape[0] == visibility.shape[0] == self.count
                and targets.shape[1] == 2):
            raise ValueError("an array has the wrong shape")
        say *= LAPLACE_TO_GAUSS / area
        self.spills[...] = 0
        for i in range(seen.shape[0]):
            crop, index = self.points[i, 0], self.points[i, 1]
            if index >= 0:
                x, y = targets[index, 0] - self.centres[crop, 0], targets[index, 1] - self.centres[crop, 1]
                x, y = fabs(x * self.across + y * self.down) / area, fabs(y * self.across - x * self.down) / area
                self.spills[crop] = max(self.spills[crop], min((max(x, y) - self.reach) / MARGIN_PX + 1, 1))
        for i in range(self.count):
            self.totals[i] = weights[i, 0] * weights[i, 2]
        for i in range(seen.shape[0]):
            crop, index = self.points[i, 0], self.points[i, 1]
            if index < 0:
                continue
            precision = say * (1 - self.spills[crop]) * visibility[index] * expf(2 * min(seen[i, 2], MAX_LOG_WEIGHT))
            if precision > 0:
                self.place(crop, seen[i, 0], seen[i, 1], pixel)
                self.totals[index] += precision
                for axis in range(2):
                    targets[index, axis] += (pixel[axis] - targets[index, axis]) * precision / self.totals[index]

    cdef inline void place(self, Py_ssize_t crop, double x, double y, double *pixel):
        x = -x if crop & 1 else x
        pixel[0] = self.centres[crop, 0] + x * self.across - y * self.down
        pixel[1] = self.centres[crop, 1] + x * self.down + y * self.across
