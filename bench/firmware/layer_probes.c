/* Probes of convolutions and dense layers. */
#include "bench/firmware/draw.h"
#include "bench/firmware/probes.h"

/* As in a TFLite file, whose factors are now and then large. */
static void quantise_layer(const probe *p, chm_tensor *y, double magnitude)
{
    const bool asymmetric = below(p, 3) == 0;
    chm_node *node = y->producer;
    chm_tensor *w = node->inputs[1];
    w->quantisation =
        steps(p, asymmetric ? CHIMERA_UINT8 : CHIMERA_INT8, magnitude / 127, asymmetric ? 100 : 0);
    double *values = chm_duplicate(p->graph->job, w->data, chm_count(w), sizeof *values);
    for (size_t i = 0; asymmetric && i < chm_count(w); i++)
        values[i] += magnitude / 4;
    chm_fake_quantise(w->quantisation, values, chm_count(w));
    w->data = values;
    node->inputs[0]->quantisation = steps(p, CHIMERA_INT8, 0x1p-5, 0);
    y->quantisation =
        steps(p, CHIMERA_INT8, ldexp(magnitude, (int)ONE_OF(p, -2, -2, -2, -2, -11, -13)),
              (int32_t)ONE_OF(p, 0, -128));
    node->tflite = true;
}

/* As in a file whose weights have 4 bits, and a scale for each 32. */
static void round_in_blocks(const probe *p, chm_tensor *w, double magnitude)
{
    const size_t depth = chm_span(&w->shape, 1, w->shape.rank);
    for (size_t i = 0; i < chm_count(w); i++)
        ((double *)w->data)[i] =
            round(7 * w->data[i] / magnitude) * magnitude / (7.0 + (double)(i % depth >> 5 & 3));
    p->graph->has_few_bit_weights = true;
}

static chm_tensor *with_tail(const probe *p, chm_tensor *y)
{
    chm_graph *g = p->graph;
    const int64_t half = chm_last_dim(y) / 2, tail = below(p, 10);
    if (tail == 0 && half && y->shape.rank == 4 && chm_last_dim(y) % 2 == 0)
        y = chm_combine(g, CHM_MAX, chm_slice(g, y, 3, 0, half, 1),
                        chm_slice(g, y, 3, half, half, 1));
    if (tail <= 1 && y->shape.rank == 4 && y->shape.dims[1] > 1 && y->shape.dims[2] > 1)
        return chm_pooled(g, y, &(chm_pool){.window = {{2, 2}, {2, 2}, {1, 1}, {0}, {0}}});
    if (tail == 2)
        return chm_combine(g, CHM_ADD, input(p, y->shape), y);
    return tail > 5 ? y : chm_apply(g, y, (chm_unary){tail == 3 ? CHM_GELU : CHM_CLIP, 0, 3});
}

static chm_tensor *layer(const probe *p, chm_tensor *x, chm_shape shape, const chm_conv *conv)
{
    const double magnitude = 1 / sqrt((double)chm_span(&shape, 1, shape.rank));
    chm_tensor *w = constant(p, shape, magnitude), *b = constant(p, CHM_SHAPE(shape.dims[0]), 0.5);
    chm_tensor *y = conv ? chm_convolve(p->graph, x, w, b, conv) : chm_dense(p->graph, x, w, b);
    if (below(p, 12) == 0)
        round_in_blocks(p, w, magnitude);
    else if (p->bits == 32 && below(p, 2))
        w->quantisation = steps(p, CHIMERA_INT8, magnitude / 127, 0);
    if (p->bits != 8 || below(p, 2))
        return with_tail(p, y);
    quantise_layer(p, y, magnitude);
    return y;
}

/* Only a host has quicker kernels for the light filters of 24 bits. */
static int window_bits(const probe *p)
{
    return (int)ONE_OF(p, 8, 8, 8, p->growth > 1 ? 24 : 8, 16, 32);
}

chm_tensor *probe_convolution(probe *p)
{
    p->bits = window_bits(p);
    const int64_t size = ONE_OF(p, 1, 1, 3, 3, 3, 2, 5, 8), groups = below(p, 10) ? 1 : 4;
    const chm_conv conv = {window(p, below(p, 5) ? size : 1, size), .groups = groups};
    const int64_t depth = below(p, 4) ? channels(p, 256.0 / (double)size) : ONE_OF(p, 1, 3);
    const chm_shape shape =
        CHM_SHAPE(groups * channels(p, 128.0 / (double)groups), conv.window.size[0], size, depth);
    const double most = fmin(most_macs(p) * 8.0 / p->bits / (double)chm_span(&shape, 0, 4),
                             most_elements(p) / (double)shape.dims[0]);
    return layer(p, image(p, &conv.window, groups * depth, most), shape, &conv);
}

chm_tensor *probe_depthwise(probe *p)
{
    p->bits = window_bits(p);
    const int64_t size = ONE_OF(p, 3, 3, 3, 5, 7),
                  depth = 1 + channels(p, 200) - below(p, 8) / 7 * 3;
    const chm_conv conv = {window(p, size, below(p, 4) ? size : 1),
                           .groups = depth < 4 ? 4 : depth - 1};
    const chm_shape shape = CHM_SHAPE(conv.groups, size, conv.window.size[1], 1);
    const double most = 2e5 * p->growth * p->growth / (double)chm_span(&shape, 0, 4);
    return layer(p, image(p, &conv.window, conv.groups, most), shape, &conv);
}

chm_tensor *probe_dense(probe *p)
{
    p->bits = (int)ONE_OF(p, 8, 8, p->growth > 1 ? 12 : 8, 12, 16, 24, 32);
    const int64_t depth = 16 + channels(p, 700), filters = channels(p, 256);
    const double most = fmin(most_macs(p) / (double)(depth * filters),
                             most_elements(p) / (double)(depth + filters));
    return layer(
        p,
        input(p, CHM_SHAPE(below(p, 3) ? between(p, 2 * p->growth * p->growth, most) : 1, depth)),
        CHM_SHAPE(filters, depth), NULL);
}

const chm_graph *probe_chain(chm_job *job, unsigned seed)
{
    uint64_t random = seed;
    probe p = {chm_graph_new(job), &random, 8, 1};
    const chm_conv conv = {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1};
    chm_tensor *y = input(&p, CHM_SHAPE(1, 48, 16 + between(&p, 1, 24), 3));
    for (int i = 0; i < 3; i++) {
        const int64_t filters = i < 2 ? 8 + channels(&p, 24) : 2;
        y = chm_convolve(p.graph, y, constant(&p, CHM_SHAPE(filters, 3, 3, chm_last_dim(y)), 0.1),
                         NULL, &conv);
    }
    chm_add_output(p.graph, "y", y)->bound = format_of(8);
    chm_finish_graph(p.graph);
    return p.graph;
}
