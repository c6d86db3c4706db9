#include "lib/cli/input/steps.h"

#include <string.h>

chm_steps chm_steps_of(const double *values, const chm_shape *shape, size_t axis)
{
    return (chm_steps){(double *)values, chm_span(shape, 0, (int)axis), (size_t)shape->dims[axis],
                       chm_span(shape, (int)axis + 1, shape->rank)};
}

chm_steps chm_new_steps(chm_job *job, chm_steps other, size_t length)
{
    other.length = length;
    other.values = chm_alloc(job, length, other.outer * other.inner * sizeof(double));
    return other;
}

void chm_fill_steps(chm_steps to, size_t at, chm_steps from, size_t first)
{
    first = first < from.length ? first : from.length;
    const size_t room = to.length - at, step_bytes = to.inner * sizeof(double);
    const size_t count = from.length - first < room ? from.length - first : room;
    for (size_t row = 0; row < to.outer; row++) {
        double *start = to.values + (row * to.length + at) * to.inner;
        memmove(start, from.values + (row * from.length + first) * to.inner, count * step_bytes);
        memset(start + count * to.inner, 0, (room - count) * step_bytes);
    }
}
