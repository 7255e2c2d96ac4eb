# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Robust Gauss-Newton steps on pose and shape, under perspective."""

import numpy as np

from libc.math cimport sqrt

from face_tracker_ros.tracking.geometry._algebra cimport solve, turn

cdef extern from "_products.h":
    enum: TILE_COLUMNS
    void multiply_columns(const float *rows, int count, int width, float *products)


cdef class Solver:
    """Fits `rotation @ (mean + shape @ modes) + translation` to targets in a pinhole image.

    Targets are for the first points, and may be fewer than all. The unknowns stand in this order:
    shape, translation, a small rotation about the camera's axes.
    """

    cdef Py_ssize_t count, modes, unknowns, width
    cdef float[:, ::1] mean, rows, products
    cdef float[:, :, ::1] basis, by_mode
    cdef float[:, ::1] shaped
    cdef double[:, ::1] system, factor, placed, projected, whitened
    cdef double[::1] change, misses
    cdef readonly object normal, points, pixels, misfit

    def __init__(self, mean, modes):
        self.modes, self.count = modes.shape[:2]
        if mean.shape != (self.count, 3) or modes.shape[2] != 3:
            raise ValueError("the mean and the modes do not match")
        self.unknowns = self.modes + 6
        # The residual rides in the column after the unknowns.
        self.width = (self.unknowns // TILE_COLUMNS + 1) * TILE_COLUMNS
        self.mean = np.ascontiguousarray(mean, np.float32)
        self.by_mode = np.ascontiguousarray(modes, np.float32)
        self.basis = np.ascontiguousarray(modes.transpose(1, 2, 0), np.float32)
        self.shaped = np.zeros((self.count, 3), np.float32)
        self.rows = np.zeros((2 * self.count, self.width), np.float32)
        self.products = np.zeros((self.width, self.width), np.float32)
        self.system = self.normal = np.zeros((self.unknowns, self.unknowns + 1))
        self.factor = np.zeros((self.unknowns, self.unknowns + 1))
        self.change = np.zeros(self.unknowns)
        self.placed = self.points = np.zeros((self.count, 3))
        self.projected = self.pixels = np.zeros((self.count, 2))
        self.whitened = np.zeros((self.count, 2))
        self.misses = self.misfit = np.zeros(self.count)

    def fit(self, double[:, ::1] rotation, double[::1] translation, double[::1] shape, double focal, double centre,
            const float[:, ::1] targets, const float[:, ::1] weights, const double[:, ::1] prior_precision,
            const double[::1] prior_mean, double rotation_precision, double trust, double outlier, int steps):
        """Improve the first three arguments in place. False if the targets do not determine them.

        `weights` (a, b, c) whiten a residual (x, y) to (ax + by, cy). Neighbours err together, so each counts
        as `trust` of an independent measurement. After the first step, one that misses by `outlier` counts half.
        `rotation_precision` holds the rotation to its starting value. It stops once a small step leaves no outlier.
        """
        cdef Py_ssize_t step, used, i, k, n = self.unknowns
        cdef double turned[3]
        if not (targets.shape[0] == weights.shape[0] <= self.count and targets.shape[1] == 2 and weights.shape[1] == 3
                and prior_mean.shape[0] == prior_precision.shape[0] == prior_precision.shape[1] == self.modes):
            raise ValueError("an array has the wrong shape")
        turned[:] = [0, 0, 0]
        self.project(rotation, translation, shape, focal, centre)
        self.compare(targets, weights)
        for step in range(steps):
            used = self.linearise(rotation, translation, focal, weights, trust, outlier if step else 1e9)
            multiply_columns(&self.rows[0, 0], used, self.width, &self.products[0, 0])
            for i in range(n):
                for k in range(i, n + 1):
                    self.system[i, k] = self.products[i, k]
            for i in range(self.modes):
                for k in range(self.modes):
                    self.system[i, n] += prior_precision[i, k] * (prior_mean[k] - shape[k])
                for k in range(i, self.modes):
                    self.system[i, k] += prior_precision[i, k]
            for i in range(3):
                self.system[n - 3 + i, n - 3 + i] += rotation_precision
                self.system[n - 3 + i, n] -= rotation_precision * turned[i]
            self.factor[...] = self.system
            if not solve(&self.factor[0, 0], n, &self.change[0]):
                return False
            for i in range(self.modes):
                shape[i] += self.change[i]
            for i in range(3):
                translation[i] += self.change[n - 6 + i]
                turned[i] += self.change[n - 3 + i]
            turn(&rotation[0, 0], &self.change[n - 3])
            self.project(rotation, translation, shape, focal, centre)
            if self.compare(targets, weights) < outlier * outlier and small(&self.change[n - 3]):
                break
        return translation[2] > 0

    def pose_covariance(self, const double[:, ::1] rotation, double widening):
        """The last step's covariance of translation and rotation, whatever the shape, on axes turned by `rotation`."""
        cdef Py_ssize_t i, j, k, at = self.modes
        cdef double inverse[6][6]
        cdef double root[6][6]
        cdef double total
        if not rotation.shape[0] == rotation.shape[1] == 3:
            raise ValueError("an array has the wrong shape")
        result = np.zeros((6, 6))
        cdef double[:, ::1] covariance = result
        for j in range(6):
            for i in range(5, -1, -1):
                total = widening * (i == j)
                for k in range(i + 1, 6):
                    total -= self.factor[at + i, at + k] * inverse[k][j]
                inverse[i][j] = total / self.factor[at + i, at + i]
            for i in range(6):
                root[i][j] = 0
                for k in range(3):
                    root[i][j] += rotation[i % 3, k] * inverse[i - i % 3 + k][j]
        for i in range(6):
            for j in range(6):
                for k in range(6):
                    covariance[i, j] += root[i][k] * root[j][k]
        return result

    cpdef project(self, double[:, ::1] rotation, double[::1] translation, double[::1] shape, double focal,
                  double centre):
        """Set `points` and `pixels`."""
        cdef float *shaped = &self.shaped[0, 0]
        cdef const float *mode
        cdef float amount
        cdef double scale
        cdef Py_ssize_t i, j, k, size = 3 * self.count
        if not (rotation.shape[0] == rotation.shape[1] == translation.shape[0] == 3 and shape.shape[0] == self.modes):
            raise ValueError("an array has the wrong shape")
        self.shaped[...] = self.mean
        for k in range(self.modes):
            amount, mode = shape[k], &self.by_mode[k, 0, 0]
            if amount:
                for i in range(size):
                    shaped[i] += amount * mode[i]
        for i in range(self.count):
            for j in range(3):
                self.placed[i, j] = (rotation[j, 0] * shaped[3 * i] + rotation[j, 1] * shaped[3 * i + 1]
                                     + rotation[j, 2] * shaped[3 * i + 2] + translation[j])
            scale = focal / max(self.placed[i, 2], 1e-3)
            for j in range(2):
                self.projected[i, j] = scale * self.placed[i, j] + centre

    cdef double compare(self, const float[:, ::1] targets, const float[:, ::1] weights):
        cdef Py_ssize_t i
        cdef double dx, dy, worst = 0
        for i in range(targets.shape[0]):
            dx, dy = targets[i, 0] - self.projected[i, 0], targets[i, 1] - self.projected[i, 1]
            self.whitened[i, 0], self.whitened[i, 1] = weights[i, 0] * dx + weights[i, 1] * dy, weights[i, 2] * dy
            self.misses[i] = self.whitened[i, 0] * self.whitened[i, 0] + self.whitened[i, 1] * self.whitened[i, 1]
            worst = max(worst, self.misses[i])
        return worst

    cdef int linearise(self, double[:, ::1] rotation, double[::1] translation, double focal,
                       const float[:, ::1] weights, double trust, double outlier):
        """Write two whitened rows of the Jacobian for each point that has a target."""
        cdef Py_ssize_t i, j, k, side, used = 0, m = self.modes
        cdef double arm[3]
        cdef double slope[2][3]
        cdef double x, y, z, gain
        cdef float along_x, along_y, along_z
        cdef float *row
        cdef const float *basis
        for i in range(weights.shape[0]):
            if not weights[i, 0] > 0:
                continue
            for j in range(3):
                arm[j] = self.placed[i, j] - translation[j]
            z = max(self.placed[i, 2], 1e-3)
            x, y = self.placed[i, 0] / z, self.placed[i, 1] / z
            gain = sqrt(trust / (1 + self.misses[i] / (outlier * outlier)))
            slope[0][0], slope[0][1], slope[1][0], slope[1][1] = weights[i, 0], weights[i, 1], 0, weights[i, 2]
            for side in range(2):
                slope[side][2] = -slope[side][0] * x - slope[side][1] * y
                for j in range(3):
                    slope[side][j] *= gain * focal / z
                row, basis = &self.rows[used, 0], &self.basis[i, 0, 0]
                along_x, along_y, along_z = (column(slope[side], rotation, 0), column(slope[side], rotation, 1),
                                             column(slope[side], rotation, 2))
                for k in range(m):
                    row[k] = along_x * basis[k] + along_y * basis[m + k] + along_z * basis[2 * m + k]
                for j in range(3):
                    row[m + j] = slope[side][j]
                    row[m + 3 + j] = (arm[(j + 1) % 3] * slope[side][(j + 2) % 3]
                                      - arm[(j + 2) % 3] * slope[side][(j + 1) % 3])
                row[m + 6] = gain * self.whitened[i, side]
                used += 1
        return used


cdef inline double column(double *vector, double[:, ::1] matrix, int j):
    return vector[0] * matrix[0, j] + vector[1] * matrix[1, j] + vector[2] * matrix[2, j]


cdef inline bint small(const double *turn):
    """Under five degrees, for which one linear step errs by less than a fifth of one."""
    return turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2] < 0.0076
