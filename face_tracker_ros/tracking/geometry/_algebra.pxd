cdef void turn(double *rotation, const double *vector)
cdef bint solve(double *system, Py_ssize_t n, double *unknowns)
cdef void turn_between(const double *start, const double *end, double *vector)
