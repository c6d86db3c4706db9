#include "bench/firmware/draw.h"

double most_macs(const probe *p)
{
    return 1.5e6 * p->growth * p->growth * p->growth;
}

double most_elements(const probe *p)
{
    return 24000 * p->growth * p->growth;
}

int64_t below(const probe *p, size_t limit)
{
    *p->random = *p->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*p->random >> 33) % limit);
}

int64_t between(const probe *p, double low, double high)
{
    return (int64_t)(low * pow((fmax(high, low) + 1) / low, (double)below(p, 1000) / 1000));
}

int64_t channels(const probe *p, double most)
{
    const double grown = most * p->growth;
    return below(p, 4) ? 8 * between(p, p->growth, grown / 8) : between(p, p->growth, grown);
}

chm_tensor *constant(const probe *p, chm_shape shape, double magnitude)
{
    const size_t count = chm_span(&shape, 0, shape.rank);
    double *values = chm_alloc(p->graph->job, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = magnitude * (double)(below(p, 2001) - 1000) / 1000;
    return chm_constant(p->graph, shape, values);
}

chm_format format_of(int bits)
{
    return bits == 8    ? (chm_format){CHIMERA_INT8, 0x1p-5, 0}
           : bits == 32 ? (chm_format){0}
                        : (chm_format){CHIMERA_INT16, 0x1p-13, 0};
}

int mostly(const probe *p, int bits)
{
    return below(p, 3) ? bits : (int)ONE_OF(p, 8, 16, 32);
}

chm_tensor *input(const probe *p, chm_shape shape)
{
    chm_tensor *x = chm_tensor_new(p->graph, shape);
    x->name = chm_text(p->graph->job, "x%zu", p->graph->input_count);
    chm_add_input(p->graph, x->name, x)->bound = format_of(mostly(p, p->bits));
    return x;
}

chm_window window(const probe *p, int64_t height, int64_t width)
{
    chm_window w = {{height, width}, {1, 1}, {1, 1}, {0}, {0}};
    const int64_t stride = ONE_OF(p, 1, 1, 2), padded = below(p, 4) > 0;
    for (int axis = 0; axis < 2; axis++) {
        w.stride[axis] = stride;
        w.before[axis] = padded * (w.size[axis] - 1) / 2;
        w.after[axis] = padded * w.size[axis] / 2;
    }
    return w;
}

chm_tensor *image(const probe *p, const chm_window *w, int64_t depth, double most_pixels)
{
    const double pixels =
        (double)between(p, 4 * p->growth, fmin(most_pixels, most_elements(p) / (double)depth));
    const int64_t width = between(p, 1, fmin(pixels, 3 * sqrt(pixels)));
    return input(
        p, CHM_SHAPE(1, (int64_t)pixels / width + w->size[0] - 1, width + w->size[1] - 1, depth));
}

const chm_quantisation *steps(const probe *p, chimera_type type, double scale, int32_t zero)
{
    return chm_quantisation_new(p->graph->job, type, scale, zero);
}
