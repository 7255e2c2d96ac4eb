cdef void upright(const double *rotation, const double *point, double *axes)
