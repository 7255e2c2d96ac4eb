# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Anti-aliased grey resampling straight from a grey or BGR frame, touching only the pixels that it needs."""

import numpy as np

from libc.math cimport floor, hypot
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy

cdef extern from *:
    void __builtin_prefetch(const void *address)

cdef enum:
    MAX_BLOCK = 64  # with MAX_ROWS, keeps a block's sum within 16 bits
    MAX_ROWS = 4  # a taller block is sampled at this many rows
    ONE = 128  # interpolation weights have 7 bits
    NOISE = 6  # grey levels by which a thumbnail may change in a still scene

ctypedef union Lanes:
    uint64_t all
    uint16_t each[4]

ctypedef struct Pixels:
    const uint8_t *first
    Py_ssize_t width, height, row_step, step
    int channels
    bint reversed


cdef object _read(object image, Pixels *pixels):
    """Describe the image's memory, and return its owner: a copy only if a row's pixels lie apart."""
    cdef const uint8_t[:, :, :] view = image if image.ndim == 3 else image[:, :, None]
    if view.shape[2] not in (1, 3):
        raise ValueError("an image has one or three channels")
    if not view.shape[2] <= view.strides[1] <= 4 or (view.shape[2] == 3 and abs(view.strides[2]) != 1):
        image = np.ascontiguousarray(view)
        view = image
    pixels.height, pixels.width, pixels.channels = view.shape[0], view.shape[1], view.shape[2]
    pixels.row_step, pixels.step = view.strides[0], view.strides[1] if view.shape[1] > 1 else view.shape[2]
    pixels.reversed = view.shape[2] == 3 and view.strides[2] < 0
    pixels.first = &view[0, 0, 2 if pixels.reversed else 0]
    return image


cdef inline int _row(int block, int tap):
    """The rows of a block that are read. They lie symmetrically about its centre."""
    if block <= MAX_ROWS:
        return tap
    if tap < MAX_ROWS // 2:
        return (2 * tap + 1) * block // (2 * MAX_ROWS)
    return block - 1 - _row(block, MAX_ROWS - 1 - tap)


cdef inline void _merge(const uint16_t *sums, int block, Py_ssize_t step, bint colour, const uint32_t *weights,
                        uint8_t *out, Py_ssize_t width):
    """Add up each block's columns, all channels in one word."""
    cdef Py_ssize_t x
    cdef int tap
    cdef uint64_t word
    cdef Lanes total
    cdef uint32_t first = weights[0], second = weights[1], third = weights[2], grey
    for x in range(width):
        total.all = 0
        for tap in range(block):
            memcpy(&word, sums + (x * block + tap) * step, 8)
            total.all += word
        grey = total.each[0] * first
        if colour:
            grey += total.each[1] * second + total.each[2] * third
        out[x] = <uint8_t>((grey + (1u << 23)) >> 24)


cdef int _shrink(const Pixels *pixels, int block, Py_ssize_t left, Py_ssize_t top, Py_ssize_t width,
                 Py_ssize_t height, uint8_t *out, Py_ssize_t out_step) except -1:
    """The mean grey of width x height blocks, from the pixel (left, top) on."""
    cdef Py_ssize_t step = pixels.step, length = (width * block - 1) * step + pixels.channels, x, y
    cdef int tap, rows = min(block, <int>MAX_ROWS)
    cdef bint colour = pixels.channels == 3
    cdef double unit = <double>(1 << 24) / (rows * block)
    cdef uint32_t weights[3]
    cdef const uint8_t *corner
    cdef const uint8_t *a
    cdef const uint8_t *b
    cdef uint16_t *sums = <uint16_t *>calloc(length + 4, sizeof(uint16_t))
    if sums == NULL:
        raise MemoryError()
    weights[2 if pixels.reversed else 0] = <uint32_t>(unit * (0.114 if colour else 1.0))
    weights[1] = <uint32_t>(unit * 0.587)
    weights[0 if pixels.reversed else 2] = <uint32_t>(unit * 0.299)
    for y in range(height):
        corner = pixels.first + (top + y * block) * pixels.row_step + left * step
        a = corner + _row(block, 0) * pixels.row_step
        b = corner + _row(block, rows - 1) * pixels.row_step
        if rows == 1:
            for x in range(length):
                sums[x] = a[x]
        else:
            for x in range(length):
                sums[x] = a[x] + b[x]
        for tap in range(1, rows - 1):
            a = corner + _row(block, tap) * pixels.row_step
            for x in range(length):
                sums[x] += a[x]
        if y + 1 < height:  # short rows of a fresh frame defeat the hardware's own prefetching
            for tap in range(rows):
                a = corner + (block + _row(block, tap)) * pixels.row_step
                for x in range(0, length, 64):
                    __builtin_prefetch(a + x)
        # Constant sizes let the compiler unroll the commonest cases.
        if block == 1:
            _merge(sums, 1, step, colour, weights, out + y * out_step, width)
        elif block == 2:
            _merge(sums, 2, step, colour, weights, out + y * out_step, width)
        elif block == 3:
            _merge(sums, 3, step, colour, weights, out + y * out_step, width)
        else:
            _merge(sums, block, step, colour, weights, out + y * out_step, width)
    free(sums)
    return 0


def shrink(image, int block):
    cdef Pixels pixels
    cdef uint8_t[:, ::1] out
    if not 1 <= block <= MAX_BLOCK:
        raise ValueError("the block size is out of range")
    owner = _read(image, &pixels)
    result = np.empty((pixels.height // block, pixels.width // block), np.uint8)
    if result.size:
        out = result
        _shrink(&pixels, block, 0, 0, out.shape[1], out.shape[0], &out[0, 0], out.shape[1])
    return result


cdef void _interpolate(const uint8_t *source, int width, int height, const float *nodes, int cells,
                       uint8_t *out, int rows, int size, float *scratch):
    """Bilinear samples, in passes that the compiler vectorises. `nodes` holds every x, then every y."""
    cdef int side = cells + 1, line, cell, x, y, column, row
    cdef float *lines = scratch
    cdef int32_t *offsets = <int32_t *>(scratch + 2 * side * size)
    cdef int16_t *across = <int16_t *>(offsets + size)
    cdef int16_t *down = across + size
    cdef uint8_t *upper = <uint8_t *>(down + size)
    cdef uint8_t *lower = upper + 2 * size
    cdef const float *xs
    cdef const float *ys
    cdef float place, part, u, v, pitch = <float>cells / (size - 1)
    cdef float right = (width - 2) * ONE, bottom = (height - 2) * ONE, zero = 0
    cdef int16_t above, below
    for x in range(size):
        place = x * pitch
        cell = min(<int>place, cells - 1)
        part = place - cell
        for line in range(2 * side):
            xs = nodes + line * side + cell
            lines[line * size + x] = xs[0] + part * (xs[1] - xs[0])
    pitch = <float>cells / (rows - 1)
    for y in range(rows):
        place = y * pitch
        cell = min(<int>place, cells - 1)
        part = place - cell
        xs, ys = lines + cell * size, lines + (side + cell) * size
        for x in range(size):
            u = xs[x] + part * (xs[size + x] - xs[x])
            v = ys[x] + part * (ys[size + x] - ys[x])
            u = u if u > zero else zero
            v = v if v > zero else zero
            column = <int>(u if u < right else right)
            row = <int>(v if v < bottom else bottom)
            offsets[x] = (row >> 7) * width + (column >> 7)
            across[x] = column & (ONE - 1)
            down[x] = row & (ONE - 1)
        for x in range(size):
            column = offsets[x]
            memcpy(upper + 2 * x, source + column, 2)
            memcpy(lower + 2 * x, source + column + width, 2)
        for x in range(size):
            above = upper[2 * x] * ONE + across[x] * (upper[2 * x + 1] - upper[2 * x])
            below = lower[2 * x] * ONE + across[x] * (lower[2 * x + 1] - lower[2 * x])
            out[y * size + x] = (above * <int16_t>(ONE - down[x]) + below * down[x] + ONE * ONE // 2) >> 14


cdef double _scale(const double *grid, int cells, int width):
    """Along the top and the bottom of the cell in the grid's middle."""
    cdef const double *top = grid + 2 * (cells // 2) * (cells + 2)
    cdef const double *bottom = top + 2 * (cells + 1)
    cdef double across = hypot(top[2] - top[0], top[3] - top[1]) + hypot(bottom[2] - bottom[0], bottom[3] - bottom[1])
    return across * cells / (2 * (width - 1))


def source_scale(const double[:, ::1] grid, int cells, int width):
    if not (cells >= 1 and grid.shape[0] == (cells + 1) * (cells + 1) and grid.shape[1] == 2):
        raise ValueError("the grid does not match the crop")
    return _scale(&grid[0, 0], cells, width)


def warp(image, const double[:, ::1] grids, int cells, int height, int width):
    cdef Pixels pixels
    cdef Py_ssize_t count = (cells + 1) * (cells + 1), crop
    cdef uint8_t[:, ::1] out
    cdef double scale
    if not (1 <= cells <= 64 and 2 <= min(height, width) and max(height, width) <= 4096
            and grids.shape[0] % count == 0 and grids.shape[1] == 2):
        raise ValueError("the grid does not match the crop")
    owner = _read(image, &pixels)
    out = result = np.zeros((grids.shape[0] // count * height, width), np.uint8)
    for crop in range(grids.shape[0] // count):
        # A block mean and bilinear interpolation together blur by about half a pixel of the crop.
        scale = _scale(&grids[crop * count, 0], cells, width)
        _warp(&pixels, <int>min(0.8 * scale + 0.6, <double>MAX_BLOCK) if scale > 1 else 1, &grids[crop * count, 0],
              cells, &out[crop * height, 0], height, width)
    return result


cdef int _warp(const Pixels *pixels, int block, const double *grid, int cells, uint8_t *out, int rows,
               int size) except -1:
    cdef int count = (cells + 1) * (cells + 1), axis, node, width, height
    cdef double low, high, limit, place
    cdef Py_ssize_t start[2]
    cdef Py_ssize_t extent[2]
    cdef float *nodes
    cdef uint8_t *source
    for axis in range(2):
        limit = (pixels.height if axis else pixels.width) // block
        low = high = grid[axis]
        for node in range(count):
            place = grid[2 * node + axis]
            if not -1e15 < place < 1e15:
                return 0
            low, high = min(low, place), max(high, place)
        low, high = max(floor((low + 0.5) / block - 0.5), 0.0), min(floor((high + 0.5) / block + 1.5), limit)
        if low >= high:
            return 0
        start[axis], extent[axis] = <Py_ssize_t>low, <Py_ssize_t>(high - low)
    if extent[0] > 32000 or extent[1] > 32000:
        raise ValueError("the image is too large")
    # The blocks are anchored to the image, so the crop moves smoothly. A black border surrounds them.
    width, height = extent[0] + 3, extent[1] + 3
    source = <uint8_t *>calloc(width, height)
    nodes = <float *>malloc((2 * count + (2 * cells + 5) * size) * sizeof(float))
    try:
        if source == NULL or nodes == NULL:
            raise MemoryError()
        _shrink(pixels, block, start[0] * block, start[1] * block, extent[0], extent[1], source + width + 1, width)
        for axis in range(2):
            for node in range(count):
                nodes[axis * count + node] = ((grid[2 * node + axis] + 0.5) / block + 0.5 - start[axis]) * ONE + 0.5
        _interpolate(source, width, height, nodes, cells, out, rows, size, nodes + 2 * count)
    finally:
        free(source)
        free(nodes)
    return 0


def thumbnail(image, int height, int width, const uint8_t[:, ::1] last):
    cdef Pixels pixels
    cdef Py_ssize_t x, y, column, gap
    cdef int mean, changed = 0
    cdef const uint8_t *upper
    cdef const uint8_t *lower
    if not (height > 0 and width > 0 and (last is None or (last.shape[0] == height and last.shape[1] == width))):
        raise ValueError("the thumbnails do not match")
    owner = _read(image, &pixels)
    result = np.empty((height, width), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef Py_ssize_t pitch = ((pixels.width - 1) << 16) // width
    gap = (pitch >> 17) * pixels.step
    for y in range(height):
        upper = pixels.first + pixels.channels // 2 + (4 * y + 1) * pixels.height // (4 * height) * pixels.row_step
        lower = pixels.first + pixels.channels // 2 + (4 * y + 3) * pixels.height // (4 * height) * pixels.row_step
        for x in range(width):
            column = ((x * pitch + pitch // 4) >> 16) * pixels.step
            out[y, x] = mean = (upper[column] + upper[column + gap] + lower[column] + lower[column + gap]) >> 2
            changed += last is not None and abs(mean - last[y, x]) > NOISE
    return result, changed / <double>(height * width)
