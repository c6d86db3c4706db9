#include "lib/compiler/frontend.h"
#include "lib/compiler/import.h"
#include "test/compiler/random_maker.h"

#include <stdlib.h>

enum {
    MOST_ELEMENTS = 40000
};

static chm_tensor *new_source(maker *m, chm_shape shape, const char *name)
{
    chm_tensor *tensor = m->made[m->made_count++] = chm_tensor_new(m->graph, shape);
    tensor->name = name;
    return tensor;
}

static chm_shape input_shape(maker *m)
{
    int side = one_in(m, 5) ? 32 : 9;
    chm_shape shape = {4, {one_in(m, 4) ? 2 : 1}};
    for (int axis = 1; axis < 4; axis++)
        shape.dims[axis] = between(m, 1, axis == 3 ? 20 : side);
    return shape;
}

random_graph random_graph_from(chm_job *job, uint32_t seed)
{
    maker m = {.graph = chm_graph_new(job), .random = (uint64_t)seed << 32};
    m.quantising = m.has_quantisations = one_in(&m, 6);
    chm_shape shape = input_shape(&m);
    chm_tensor *second = one_in(&m, 3) ? new_source(&m, shape, "z") : NULL;
    chm_tensor *x = chm_add_input(m.graph, "x", new_source(&m, shape, "x"))->tensor;
    if (second)
        x = chm_combine(m.graph, CHM_ADD, x, apply(&m, second, CHM_AFFINE, 0.5, 0));
    if (second && one_in(&m, 2))
        chm_add_state(m.graph, (chm_state){second, x, NULL});
    else if (second)
        chm_add_input(m.graph, "z", second);
    for (int count = between(&m, 1, MOST_LAYERS); count > 0 && chm_count(x) < MOST_ELEMENTS;
         count--) {
        if (one_in(&m, 10))
            chm_add_output(m.graph, chm_text(job, "side%d", count), x);
        x = random_layer(&m, x);
        if (m.quantising && !one_in(&m, 4))
            x = quantise(&m, x);
        m.made[m.made_count++] = x;
    }
    chm_add_output(m.graph, "y", x);
    chm_finish_graph(m.graph);
    return (random_graph){.graph = m.graph, .has_quantisations = m.has_quantisations};
}

static chm_tensor *few_layers(maker *m, chm_tensor *x)
{
    for (int count = between(m, 0, 2); count > 0 && chm_count(x) < MOST_ELEMENTS; count--) {
        x = random_layer(m, x);
        m->made[m->made_count++] = x;
    }
    return x;
}

random_graph random_masked_graph_from(chm_job *job, uint32_t seed)
{
    maker m = {.graph = chm_graph_new(job), .random = (uint64_t)seed << 32};
    chm_shape shape = CHM_SHAPE(1, between(&m, 1, 3), between(&m, 4, 20), between(&m, 4, 20));
    chm_tensor *x = chm_add_input(m.graph, "x", new_source(&m, shape, "x"))->tensor;
    mask_input mask;
    x = masked_layer(&m, few_layers(&m, x), &mask);
    chm_add_output(m.graph, "y", few_layers(&m, x));
    chm_finish_graph(m.graph);
    return (random_graph){m.graph, m.has_quantisations, mask};
}

static chm_tensor *signal_source(maker *m, int *axis)
{
    if (one_in(m, 6)) {
        const chm_lfcc_sizes sizes = {between(m, 6, 16),     between(m, 2, 6), 16, 9, 3,
                                      one_in(m, 2) ? 0.9 : 0};
        chm_shape samples = CHM_SHAPE(1, between(m, 100, 200));
        chm_tensor *x = chm_add_input(m->graph, "x", new_source(m, samples, "x"))->tensor;
        x = apply(m, chm_lfcc(m->graph, x, &sizes), CHM_AFFINE, 0.25, 0);
        *axis = 1;
        return chm_reshape(m->graph, x, CHM_SHAPE(1, x->shape.dims[1], 3, 3));
    }
    chm_shape shape = CHM_SHAPE(1, 1, 1, 1);
    for (int i = 1; i < 4; i++)
        shape.dims[i] = one_in(m, 3) ? 1 : between(m, 2, 6);
    *axis = between(m, 1, 3);
    shape.dims[*axis] = one_in(m, 8) ? between(m, 200, 400) : between(m, 24, 72);
    chm_tensor *x = chm_add_input(m->graph, "x", new_source(m, shape, "x"))->tensor;
    if (one_in(m, 6))
        x = chm_combine(m->graph, CHM_MUL, x,
                        chm_add_input(m->graph, "z", new_source(m, shape, "z"))->tensor);
    return *axis == 3 ? chm_move_axis(m->graph, x, 1, 3) : x;
}

random_graph random_signal_graph_from(chm_job *job, uint32_t seed, int *axis)
{
    maker m = {.graph = chm_graph_new(job), .random = (uint64_t)seed << 32};
    m.quantising = m.has_quantisations = one_in(&m, 6);
    chm_tensor *x = signal_source(&m, axis);
    for (int count = between(&m, 1, 7); count > 0 && chm_count(x) < MOST_ELEMENTS; count--) {
        if (one_in(&m, 12))
            chm_add_output(m.graph, chm_text(job, "side%d", count), x);
        x = random_signal_layer(&m, x);
        if (m.quantising && !one_in(&m, 4))
            x = quantise(&m, x);
        m.made[m.made_count++] = x;
    }
    if (one_in(&m, 3))
        x = dense_to(&m, chm_reduced(m.graph, x, CHM_MEAN, 6, false), 3);
    else if (one_in(&m, 8))
        x = chm_slice(m.graph, x, 1, x->shape.dims[1] - 1, 1, 1);
    chm_add_output(m.graph, "y", x);
    chm_finish_graph(m.graph);
    return (random_graph){.graph = m.graph, .has_quantisations = m.has_quantisations};
}

double rms_difference(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pow(a[i] - (b ? b[i] : 0), 2);
    return sqrt(sum / (double)count);
}

double relative_error(const double *expected, const double *actual, size_t count)
{
    return rms_difference(expected, actual, count) / fmax(1, rms_difference(expected, NULL, count));
}

seed_range chosen_seeds(uint32_t first, uint32_t count)
{
    char *asked = getenv("CHIMERA_SEEDS");
    if (asked) {
        first = (uint32_t)strtoul(asked, &asked, 10);
        count = *asked ? (uint32_t)strtoul(asked + 1, NULL, 10) : 1;
    }
    return (seed_range){first, count};
}
