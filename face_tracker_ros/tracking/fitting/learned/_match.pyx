# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Matches each point's view-based patch in the network's channels."""

import numpy as np

from libc.math cimport sqrt
from libc.string cimport memset

cdef extern from "math.h":
    float expf(float) nogil

cdef extern from *:
    """
    typedef float Lanes __attribute__((vector_size(16), aligned(4), may_alias));
    """
    ctypedef float Lanes  # Four floats at once, on x86 and Arm alike.

cdef enum:
    STRIDE = 4
    CELLS = 24
    CHANNELS = 32
    CHANNEL_LANES = 8
    WINDOW = 5
    VIEWS = 4
    READINGS = 6

cdef float MIDDLE = (STRIDE - 1) / 2.0
cdef float REACH = WINDOW / 2.0
cdef float BACK_FACING = -0.45
# A target that misses the fitted shape by this, in squared sigmas, is half believed. Sound ones on lips reach 20.
cdef double STRAY_MISFIT = 150
# The weights are trained for Laplace errors, whose variance is three times a Gaussian's of the same weight.
cdef float LAPLACE_TO_GAUSS = 3 ** -0.5


cdef class Matcher:
    """Its arrays hold the last search's results. A point that faces away is not searched, and has no weight."""

    cdef Py_ssize_t count
    cdef float max_log_weight
    cdef const float[:, :, ::1] patches, readers
    cdef const double[:, ::1] normals
    cdef float[:, ::1] found, whitening
    cdef float[::1] shown
    cdef readonly object targets, weights, visibility

    def __init__(self, patches, readers, normals, float max_log_weight):
        self.count, self.max_log_weight = len(patches), max_log_weight
        if (patches.shape[1:] != (VIEWS, CHANNELS) or readers.shape != (self.count, READINGS, CHANNELS + 1)
                or normals.shape[1] != 3 or len(normals) < self.count):
            raise ValueError("the patches, their readers and the normals do not match")
        self.patches, self.readers, self.normals = patches, readers, normals
        self.found = self.targets = np.zeros((self.count, 2), np.float32)
        self.whitening = self.weights = np.zeros((self.count, 3), np.float32)
        self.shown = self.visibility = np.zeros(self.count, np.float32)

    def search(self, const float[:, :, ::1] channels, const double[:, ::1] expected, const double[:, ::1] rotation):
        cdef float patch[CHANNELS]
        cdef float matched[CHANNELS]
        cdef float readings[READINGS]
        cdef float x, y, z
        cdef const float *views
        cdef Py_ssize_t i, k
        if not (channels.shape[0] == channels.shape[1] == CELLS and channels.shape[2] == CHANNELS
                and expected.shape[0] >= self.count and expected.shape[1] == 2
                and rotation.shape[0] == rotation.shape[1] == 3):
            raise ValueError("an array has the wrong shape")
        x, y, z = -rotation[2, 0], -rotation[2, 1], -rotation[2, 2]
        for i in range(self.count):
            self.found[i, 0], self.found[i, 1] = expected[i, 0], expected[i, 1]
            self.whitening[i, 0] = self.whitening[i, 1] = self.whitening[i, 2] = self.shown[i] = 0
            if not self.facing(i, rotation) > BACK_FACING:
                continue
            views = &self.patches[i, 0, 0]
            for k in range(CHANNELS):
                patch[k] = (views[k] + x * views[CHANNELS + k] + y * views[2 * CHANNELS + k]
                            + z * views[3 * CHANNELS + k])
            respond(&channels[0, 0, 0], patch, &self.found[i, 0], matched)
            for k in range(READINGS):
                readings[k] = dot(&self.readers[i, k, 0], matched) + self.readers[i, k, CHANNELS]
            self.found[i, 0] += readings[0]
            self.found[i, 1] += readings[1]
            self.whitening[i, 0] = LAPLACE_TO_GAUSS * expf(min(readings[2], self.max_log_weight))
            self.whitening[i, 1] = LAPLACE_TO_GAUSS * readings[3]
            self.whitening[i, 2] = LAPLACE_TO_GAUSS * expf(min(readings[4], self.max_log_weight))
            self.shown[i] = 1 / (1 + expf(-readings[5]))

    def settle(self, const double[:, ::1] fitted, const double[::1] misfit, const double[:, ::1] rotation,
               const double[:, ::1] camera_from_view, double focal, double centre, double doubt_px):
        """The points in the camera's frame, their confidences and precisions, and the mean misfit of those in sight.

        A point in sight moves across to its target, which is finer than any shape of the model. Its confidence
        is halved by an uncertainty of `doubt_px`. Points that are never searched get at most a quarter.
        """
        cdef Py_ssize_t i, j, total = fitted.shape[0]
        cdef double point[3]
        cdef double pull, sharpness, misses = 0, in_sight = 1e-6
        if not (self.count <= total == self.normals.shape[0] <= misfit.shape[0] and fitted.shape[1] == 3
                and rotation.shape[0] == rotation.shape[1] == 3
                and camera_from_view.shape[0] == camera_from_view.shape[1] == 3):
            raise ValueError("an array has the wrong shape")
        points, confidences, precisions = np.empty((total, 3)), np.empty(total), np.empty(self.count)
        cdef double[:, ::1] placed = points
        cdef double[::1] confidence = confidences, precision = precisions
        for i in range(total):
            point[:] = [fitted[i, 0], fitted[i, 1], fitted[i, 2]]
            if i < self.count:
                pull = self.shown[i] / (1 + (misfit[i] / STRAY_MISFIT) ** 2)
                for j in range(2):
                    point[j] += pull * ((self.found[i, j] - centre) * point[2] / focal - point[j])
                sharpness = self.whitening[i, 0] * self.whitening[i, 2]
                precision[i] = sharpness * (focal / point[2]) ** 2
                sharpness *= doubt_px * doubt_px
                confidence[i] = pull * sharpness / (1 + sharpness)
                misses += self.shown[i] * sqrt(misfit[i])
                in_sight += self.shown[i]
            else:
                confidence[i] = 0.25 * max(self.facing(i, rotation), 0)
            for j in range(3):
                placed[i, j] = (camera_from_view[j, 0] * point[0] + camera_from_view[j, 1] * point[1]
                                + camera_from_view[j, 2] * point[2])
        return points, confidences, precisions, misses / in_sight

    cdef inline double facing(self, int i, const double[:, ::1] rotation):
        return -(rotation[2, 0] * self.normals[i, 0] + rotation[2, 1] * self.normals[i, 1]
                 + rotation[2, 2] * self.normals[i, 2])


cdef void respond(const float *channels, const float *patch, float *point, float *matched):
    """Move `point` to the centre of the patch's response around it, and give the channels there."""
    cdef float taper[2][WINDOW]
    cdef float response[WINDOW * WINDOW]
    cdef Lanes sums[CHANNEL_LANES]
    cdef Py_ssize_t first[2]
    cdef const Lanes *cell
    cdef float one = 1, least = 1e-3, expected, away, share, best = -1e30, total = 0, x = 0, y = 0
    cdef Py_ssize_t axis, row, column, k
    for axis in range(2):
        expected = (point[axis] - MIDDLE) / STRIDE
        expected = min(expected, CELLS - 1) if expected > 0 else 0
        first[axis] = min(max(<int>(expected + 0.5) - WINDOW // 2, 0), CELLS - WINDOW)
        for k in range(WINDOW):
            away = (first[axis] + k - expected) / REACH
            taper[axis][k] = max(one - away * away, least)
    channels += (first[1] * CELLS + first[0]) * CHANNELS
    for row in range(WINDOW):
        for column in range(WINDOW):
            share = response[row * WINDOW + column] = dot(channels + (row * CELLS + column) * CHANNELS, patch)
            best = max(best, share)
    for k in range(WINDOW * WINDOW):
        response[k] = falling_exp(response[k] - best)
    memset(sums, 0, sizeof(sums))
    for row in range(WINDOW):
        for column in range(WINDOW):
            share = response[row * WINDOW + column] * taper[0][column] * taper[1][row]
            total, x, y = total + share, x + share * column, y + share * row
            cell = <const Lanes *>(channels + (row * CELLS + column) * CHANNELS)
            for k in range(CHANNEL_LANES):
                sums[k] += share * cell[k]
    total = 1 / total
    for k in range(CHANNEL_LANES):
        (<Lanes *>matched)[k] = total * sums[k]
    point[0], point[1] = (first[0] + x * total) * STRIDE + MIDDLE, (first[1] + y * total) * STRIDE + MIDDLE


cdef inline float falling_exp(float x):
    """exp(x) for x up to 0, within 1e-4, in a form that vectorises."""
    cdef float one = 1, half = 0.5, sixth = 1 / 6.0, least = -0.5, y = x * <float>(1 / 32.0)
    y = y if y > least else least
    y = one + y * (one + y * (half + y * sixth))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


cdef inline float dot(const float *first, const float *second):
    cdef const Lanes *a = <const Lanes *>first
    cdef const Lanes *b = <const Lanes *>second
    cdef Lanes total = (((a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]))
                        + ((a[4] * b[4] + a[5] * b[5]) + (a[6] * b[6] + a[7] * b[7])))
    cdef const float *lanes = <const float *>&total
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
