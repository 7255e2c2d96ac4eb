# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The two-stage fit of the shape model to weighted targets (Caunce et al., section 4)."""

import numpy as np

cdef enum:
    RIGID = 6
    LANES = 8
    RIGID_SWEEPS = 3


cdef inline double _relax(
    const float* row, const float* weights, float* residuals, Py_ssize_t size, double value, double stiffness
) nogil:
    """One parameter's least-squares step, against a spring to zero. It is taken out of the residuals."""
    cdef float pull[LANES]
    cdef float mass[LANES]
    cdef float step, weighted
    cdef double force = -stiffness * value, inertia = stiffness + 1e-9
    cdef Py_ssize_t block, k, n
    for k in range(LANES):
        pull[k] = mass[k] = 0
    for block in range(size // LANES):
        for k in range(LANES):
            n = block * LANES + k
            weighted = weights[n] * row[n]
            pull[k] += weighted * residuals[n]
            mass[k] += weighted * row[n]
    for k in range(LANES):
        force += pull[k]
        inertia += mass[k]
    step = force / inertia
    for n in range(size):
        residuals[n] -= step * row[n]
    return step


cdef class Aligner:
    """See `_align.pyi`."""

    cdef readonly object points, pixels, jacobian, weights
    cdef Py_ssize_t _count, _padded
    cdef const float[:, :, ::1] _basis
    cdef double[:, ::1] _points, _pixels
    cdef float[:, :, ::1] _jacobian
    cdef float[:, ::1] _weights, _residuals, _scratch
    cdef double _rotation[3][3]
    cdef double _focal_px

    def __init__(self, mean, modes):
        self._count, self._padded = len(mean), (len(mean) + LANES - 1) // LANES * LANES
        basis = np.zeros((1 + len(modes), 3, self._padded), np.float32)
        basis[0, :, :self._count], basis[1:, :, :self._count] = mean.T, modes.transpose(0, 2, 1)
        self._basis = basis
        self._points = self.points = np.zeros((self._count, 3))
        self._pixels = self.pixels = np.zeros((self._count, 2))
        self._jacobian = self.jacobian = np.zeros((RIGID + len(modes), 2, self._padded), np.float32)
        self._weights = self.weights = np.zeros((2, self._padded), np.float32)
        self._residuals = np.zeros((2, self._padded), np.float32)
        self._scratch = np.zeros((3, self._padded), np.float32)

    def place(
        self, const double[:, :] rotation, const double[:] translation, const double[:] shape,
        double focal_px, double centre_px,
    ):
        cdef Py_ssize_t n, m, i
        cdef float amount
        cdef float* face = &self._scratch[0, 0]
        cdef const float* mode
        if not (
            rotation.shape[0] == rotation.shape[1] == translation.shape[0] == 3
            and shape.shape[0] == self._basis.shape[0] - 1
        ):
            raise ValueError("this is no pose and shape of the model")
        self._scratch[:, :] = 0
        for m in range(self._basis.shape[0]):
            amount, mode = (shape[m - 1] if m else 1), &self._basis[m, 0, 0]
            for n in range(3 * self._padded):
                face[n] += amount * mode[n]
        self._focal_px = focal_px
        for i in range(3):
            for m in range(3):
                self._rotation[i][m] = rotation[i, m]
            for n in range(self._count):
                self._points[n, i] = translation[i] + (
                    rotation[i, 0] * self._scratch[0, n] + rotation[i, 1] * self._scratch[1, n]
                    + rotation[i, 2] * self._scratch[2, n]
                )
        for n in range(self._count):
            for i in range(2):
                self._pixels[n, i] = centre_px + focal_px * self._points[n, i] / self._points[n, 2]

    def solve(
        self, const double[:, ::1] targets, const double[::1] trust, const double[::1] pivot,
        const double[::1] stiffness, float outlier_px, double[::1] values,
    ):
        cdef Py_ssize_t n, m, axis
        if not (
            targets.shape[0] == trust.shape[0] == self._count and targets.shape[1] == 2 and pivot.shape[0] == 3
            and stiffness.shape[0] == values.shape[0] == self._jacobian.shape[0]
        ):
            raise ValueError("the arrays do not describe the model's points and modes")
        self._residuals[:, :] = 0
        for axis in range(2):
            self._linearise(axis, &pivot[0])
            for n in range(self._count):
                self._residuals[axis, n] = targets[n, axis] - self._pixels[n, axis]
        for m in range(RIGID_SWEEPS):
            self._sweep(0, RIGID, &trust[0], &stiffness[0], outlier_px, &values[0])
        self._sweep(RIGID, values.shape[0], &trust[0], &stiffness[0], outlier_px, &values[0])
        for m in range(2):
            self._sweep(0, RIGID, &trust[0], &stiffness[0], outlier_px, &values[0])

    cdef int _linearise(self, Py_ssize_t axis, const double* pivot) nogil:
        """The Jacobian's entries for the pixels' x or y."""
        cdef Py_ssize_t n, m, size = self._padded
        cdef double shift[3]
        cdef double arm[3]
        cdef float* along = &self._scratch[0, 0]
        cdef float* row
        cdef const float* mode
        for n in range(self._count):
            shift[axis], shift[1 - axis] = self._focal_px / self._points[n, 2], 0
            shift[2] = -shift[axis] * self._points[n, axis] / self._points[n, 2]
            for m in range(3):
                arm[m] = self._points[n, m] - pivot[m]
            for m in range(3):
                self._jacobian[m, axis, n] = shift[m]
                self._jacobian[3 + m, axis, n] = (
                    arm[(m + 1) % 3] * shift[(m + 2) % 3] - arm[(m + 2) % 3] * shift[(m + 1) % 3]
                )
                along[m * size + n] = shift[axis] * self._rotation[axis][m] + shift[2] * self._rotation[2][m]
        for m in range(1, self._basis.shape[0]):
            row, mode = &self._jacobian[RIGID + m - 1, axis, 0], &self._basis[m, 0, 0]
            for n in range(self._count):
                row[n] = (
                    along[n] * mode[n] + along[size + n] * mode[size + n] + along[2 * size + n] * mode[2 * size + n]
                )
        return 0

    cdef int _sweep(
        self, Py_ssize_t first, Py_ssize_t end, const double* trust, const double* stiffness, float outlier_px,
        double* values,
    ) nogil:
        """Weigh the points by how far they still miss, then step each of these parameters in turn."""
        cdef Py_ssize_t n, m, size = self._padded
        cdef float* weights = &self._weights[0, 0]
        cdef float* misses = &self._residuals[0, 0]
        cdef float knee = outlier_px * outlier_px
        for n in range(self._count):
            weights[n] = <float>trust[n] * knee / (knee + misses[n] * misses[n] + misses[size + n] * misses[size + n])
        for n in range(self._count):
            weights[size + n] = weights[n]
        for m in range(first, end):
            values[m] += _relax(&self._jacobian[m, 0, 0], weights, misses, 2 * size, values[m], stiffness[m])
        return 0
