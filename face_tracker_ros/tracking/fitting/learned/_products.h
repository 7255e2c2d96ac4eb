/* The products of a matrix's columns, which are most of a Gauss-Newton step. BLAS would wake its threads for them.
   This is C because the vectors' width must follow the processor, which is known only when it runs. */

#define TILE_COLUMNS 16

/* Fills at least the upper triangle, in tiles of four rows by two vectors that stay in registers. */
#define DEFINE_MULTIPLY(name, lanes)                                                        \
    void name(const float *rows, int count, int width, float *products) {                   \
        typedef float Vector __attribute__((vector_size(4 * lanes), aligned(4), may_alias)); \
        for (int top = 0; top < width; top += 4)                                            \
            for (int left = top - top % (2 * lanes); left < width; left += 2 * lanes) {     \
                Vector sums[4][2] = {0};                                                    \
                for (const float *row = rows; row < rows + count * width; row += width)     \
                    for (int i = 0; i < 4; i++)                                             \
                        for (int j = 0; j < 2; j++)                                         \
                            sums[i][j] += row[top + i] * ((const Vector *)(row + left))[j]; \
                for (int i = 0; i < 4; i++)                                                 \
                    for (int j = 0; j < 2; j++)                                             \
                        ((Vector *)(products + (top + i) * width + left))[j] = sums[i][j];  \
            }                                                                               \
    }

#ifdef __x86_64__
static DEFINE_MULTIPLY(multiply_by_four, 4)
static __attribute__((target("fma"))) DEFINE_MULTIPLY(multiply_by_eight, 8)
#define multiply_columns (__builtin_cpu_supports("fma") ? multiply_by_eight : multiply_by_four)
#else
static DEFINE_MULTIPLY(multiply_columns, 4)
#endif
