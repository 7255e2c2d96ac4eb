# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Steadies a still head and a fixed gaze, without lagging a glance."""

from libc.math cimport sqrt
from libc.string cimport memcpy

from face_tracker_ros.tracking.geometry._algebra cimport turn, turn_between

cdef double NOISE_FRAMES = 12
cdef double MOTION_NOISES = 5

ctypedef struct Tuning:
    double still_s  # The time over which a still value is averaged.
    # The least and the most of a measurement's error that changes from frame to frame. The rest is a bias.
    double least_noise, most_noise

cdef Tuning POSE = Tuning(0.6, 0.055, 0.12), GAZE = Tuning(0.2, 0.08, 0.2)

ctypedef struct Steadier:
    double lag[3]
    double step[3]
    double drift[3]
    double noise


cdef double lag(Steadier *state, Tuning tuning, const double *gap, double elapsed_s, double sigma):
    """The share to leave open of a gap between the measured and the filtered value.

    It measures the noise itself, from second differences, to which steady motion adds nothing. The gain nears 1
    once the gap is a few times that noise, so the filtered value is never further than that from the measured one.
    """
    cdef double change[3]
    cdef double motion, share, least = tuning.least_noise * sigma, most = tuning.most_noise * sigma
    cdef int i
    for i in range(3):
        change[i] = gap[i] - state.lag[i] - state.step[i]
        state.step[i] += change[i]
        state.drift[i] += 0.3 * (gap[i] - state.drift[i])
    state.noise += (min(length(change) / sqrt(6), most) - state.noise) / NOISE_FRAMES
    state.noise = min(max(state.noise, least), most)
    motion = max(length(gap), 2 * length(state.drift)) / (MOTION_NOISES * state.noise + 1e-12)
    share = tuning.still_s / (tuning.still_s + elapsed_s) / (1 + motion ** 6)
    for i in range(3):
        state.lag[i] = share * gap[i]
    return share


cdef class PoseFilter:
    cdef Steadier turning, bearing, distance
    cdef double rotation[9]
    cdef double translation[3]
    cdef double stamp_s
    cdef bint started

    def update(self, double[:, ::1] rotation, double[::1] translation, const double[:, ::1] covariance, double stamp_s):
        cdef double gap[3]
        cdef double elapsed_s = stamp_s - self.stamp_s, share, distance, before, sigma_m
        cdef int i
        if not (rotation.shape[0] == rotation.shape[1] == translation.shape[0] == 3
                and covariance.shape[0] == covariance.shape[1] == 6):
            raise ValueError("an array has the wrong shape")
        if self.started:
            turn_between(self.rotation, &rotation[0, 0], gap)
            share = lag(&self.turning, POSE, gap, elapsed_s,
                        sqrt(covariance[3, 3] + covariance[4, 4] + covariance[5, 5]))
            gap[:] = [-share * gap[0], -share * gap[1], -share * gap[2]]
            turn(&rotation[0, 0], gap)
            distance, before = length(&translation[0]), length(self.translation)
            sigma_m = sqrt(covariance[0, 0] + covariance[1, 1] + covariance[2, 2])
            for i in range(3):
                gap[i] = translation[i] - distance / before * self.translation[i]
            lag(&self.bearing, POSE, gap, elapsed_s, sigma_m / 10)
            gap[:] = [distance - before, 0, 0]
            lag(&self.distance, POSE, gap, elapsed_s, sigma_m)
            for i in range(3):
                translation[i] = (translation[i] - self.bearing.lag[i]) * (1 - self.distance.lag[0] / distance)
        memcpy(self.rotation, &rotation[0, 0], sizeof(self.rotation))
        memcpy(self.translation, &translation[0], sizeof(self.translation))
        self.stamp_s, self.started = stamp_s, True


cdef class GazeFilter:
    cdef Steadier steadier
    cdef double direction[3]
    cdef double stamp_s
    cdef bint started

    def update(self, double[::1] direction, double error_rad, double stamp_s):
        cdef double gap[3]
        cdef double size
        cdef int i
        if direction.shape[0] != 3:
            raise ValueError("an array has the wrong shape")
        if self.started:
            for i in range(3):
                gap[i] = direction[i] - self.direction[i]
            lag(&self.steadier, GAZE, gap, stamp_s - self.stamp_s, error_rad)
        for i in range(3):
            self.direction[i] = direction[i] - self.steadier.lag[i]
        size = length(self.direction) or 1
        for i in range(3):
            direction[i] = self.direction[i] = self.direction[i] / size
        self.stamp_s, self.started = stamp_s, True


cdef inline double length(const double *vector):
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2])
