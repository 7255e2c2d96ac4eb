# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The Hungarian method, by shortest augmenting paths. Importing SciPy's would cost 45 MB and a third of a second."""

from libc.math cimport INFINITY

cdef enum:
    MOST = 512

ctypedef struct Column:
    double price, distance
    Py_ssize_t row, previous
    bint reached


def best_pairs(gains):
    # Column 0 is where each path starts. After the real ones comes a spare for each row, which gains nothing.
    cdef Py_ssize_t rows = len(gains), real = len(gains[0]), count = 1 + real + rows, row, at, nearest = 0, j
    cdef Column columns[MOST]
    cdef double wages[MOST]
    cdef double step, cost
    if count > MOST:
        raise ValueError("there are too many rows and columns")
    for j in range(count):
        columns[j].price, columns[j].row, wages[j] = 0, -1, 0
    for row in range(rows):
        for j in range(count):
            columns[j].distance, columns[j].reached = INFINITY, False
        columns[0].row, at = row, 0
        while columns[at].row >= 0:
            columns[at].reached, step = True, INFINITY
            for j in range(1, count):
                if not columns[j].reached:
                    cost = gains[columns[at].row][j - 1] if j <= real else 0
                    cost = -(cost if 0 < cost < INFINITY else 0) - wages[columns[at].row] - columns[j].price
                    if cost < columns[j].distance:
                        columns[j].distance, columns[j].previous = cost, at
                    if columns[j].distance < step:
                        step, nearest = columns[j].distance, j
            for j in range(count):
                if columns[j].reached:
                    wages[columns[j].row] += step
                    columns[j].price -= step
                else:
                    columns[j].distance -= step
            at = nearest
        while at:
            columns[at].row, at = columns[columns[at].previous].row, columns[at].previous
    pairs = {}
    for j in range(real):
        row = columns[j + 1].row
        if row >= 0 and gains[row][j] > 0:
            pairs[row] = j
    return pairs
