/* The packed ops against their specification, and against the plain ops on the same integers. */
#include "lib/compiler/quantise/weights.h"
#include "ops/core/codes.h"
#include "ops/packed/packing.h"
#include "test/support/support.h"

/* Code `index` of `count`, read bit by bit as packing.h words it. */
static int specified_code(const uint8_t *bytes, size_t count, size_t index, uint32_t bits)
{
    const size_t start = index / 128 * 128,
                 n = count - start >= 128 ? 16 : (count - start + 31) / 32 * 4;
    const size_t j = (index - start) / n, i = (index - start) % n;
    const uint8_t *rows = bytes + start / 8 * bits;
    int code = 0, done = 0;
    for (size_t f = 4; f; f /= 2) {
        for (size_t bit = 0; bits & f && bit < f; bit++)
            code |= (rows[j * f / 8 * n + i] >> (j * f % 8 + bit) & 1) << done++;
        rows += bits & f ? f * n : 0;
    }
    return code;
}

static int8_t specified_weight(const uint8_t *bytes, chm_packing p, chm_tile_shape tile,
                               size_t index)
{
    const size_t count = (size_t)tile.channels * tile.depth;
    const int weight = specified_code(bytes, count, index, p.bits) - (int)p.zero;
    if (!p.block)
        return (int8_t)weight;
    const size_t channel = index / tile.run % tile.channels,
                 k = index / tile.run / tile.channels * tile.run;
    const uint8_t *table = bytes + (count + 31) / 32 * 4 * p.bits + k / p.block * 2 * tile.channels;
    const double scaled = (weight - table[channel]) * table[tile.channels + channel];
    return (int8_t)(int)round(scaled / (1 << (p.bits - 1)));
}

static void expect_specified(chm_packing p, chm_tile_shape tile)
{
    const size_t bytes = chm_packed_tile_bytes(&p, tile),
                 count = (size_t)tile.channels * tile.depth;
    uint8_t *from = chm_alloc(test_job(), 2, bytes);
    const double *noise = random_values(2 * bytes, 0, 255.9);
    for (size_t i = 0; i < 2 * bytes; i++)
        from[i] = (uint8_t)noise[i];
    for (chm_backend backend = 0; backend < CHM_BACKENDS; backend++) {
        if (!(chm_available_backends() >> backend & 1))
            continue;
        int8_t *to = chm_alloc(test_job(), chm_unpacked_bytes(2 * (uint32_t)count), 1);
        chm_unpack_tiles(backend, to, from, 2, &p, tile);
        size_t wrong = 0;
        for (size_t i = 0; i < 2 * count; i++)
            wrong += to[i] != specified_weight(from + i / count * bytes, p, tile, i % count);
        cr_expect_eq(wrong, 0, "%u bits, depth %u, on %s", p.bits, tile.depth,
                     chm_backend_name(backend));
    }
}

Test(packed, tiles_unpack_as_specified)
{
    static const chm_tile_shape tiles[] = {{2, 4, 28}, {16, 4, 64}, {4, 1, 75}, {4, 16, 48}};
    for (uint32_t bits = 2; bits < 8; bits++)
        for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++)
            for (uint32_t block = 0; block <= 32; block += 16)
                expect_specified((chm_packing){bits, bits - 1, block}, tiles[i]);
}

/* Whole multiples of 1/64 that fill `bits`, from a lowest that differs by filter if `ragged`. */
static chm_tensor *few_bit_weights(chm_graph *g, chm_shape shape, uint32_t bits, bool ragged)
{
    const size_t count = chm_span(&shape, 0, shape.rank), depth = count / (size_t)shape.dims[0];
    double *values = random_values(count, 0, (1 << bits) - 0.01);
    for (size_t i = 0; i < count; i++)
        values[i] =
            (floor(values[i]) - (double)(ragged ? i / depth % (1U << bits) : 1U << (bits - 1))) /
            64;
    chm_tensor *weights = chm_constant(g, shape, values);
    weights->quantisation = chm_quantisation_new(g->job, CHIMERA_INT8, 1.0 / 64, 0);
    return weights;
}

static void expect_as_plain(chm_graph *g, chm_node *layer, uint32_t bits, uint32_t op)
{
    chm_compile_options options = {.calibration = random_samples(g, 1, -1, 2),
                                   .precision = CHM_PRECISION_INT8};
    chm_compiled plain = chm_compile(g, &options);
    const results expected = run_blob(&plain, options.calibration, false);
    cr_expect_gt(snr_db(run_reference(g, options.calibration, false).values, expected.values,
                        expected.count),
                 30);
    chm_filters filters = chm_integer_filters(g->job, layer, CHIMERA_INT8, 1);
    filters.bits = layer->weight_bits = bits;
    layer->int8_filters = chm_duplicate(g->job, &filters, 1, sizeof filters);
    for (options.tune = CHM_TUNE_X86_64; options.tune <= CHM_TUNE_GENERIC; options.tune++) {
        chm_compiled packed = chm_compile(g, &options);
        cr_expect_eq(count_ops(&packed, op), 1, "%u bits, op %u", bits, op);
        const results actual = run_everywhere(&packed, options.calibration, false);
        cr_expect_eq(largest_error(expected.values, actual.values, expected.count), 0,
                     "%u bits, tune %d", bits, options.tune);
    }
}

Test(packed, convolutions_give_the_bits_of_the_plain_ops)
{
    static const struct {
        int64_t input[4];
        int64_t filters;
        chm_conv conv;
    } layers[] = {
        {{1, 9, 11, 5}, 19, {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1}},
        {{2, 6, 21, 32}, 80, {{{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1}},
        {{1, 1, 2, 700}, 150, {{{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}}, .groups = 1}},
        {{1, 40, 1, 6}, 10, {{{3, 1}, {1, 1}, {4, 1}, {8, 0}, {0, 0}}, .groups = 1}},
        {{1, 7, 9, 12}, 60, {{{2, 3}, {1, 2}, {2, 2}, {3, 4}, {3, 1}}, .groups = 3}},
    };
    for (uint32_t i = 0; i < 4 * sizeof layers / sizeof *layers; i++) {
        const int64_t *in = layers[i / 4].input, filters = layers[i / 4].filters;
        const chm_conv *conv = &layers[i / 4].conv;
        const uint32_t bits = 2 + i % 6;
        const int width = i % 4 < 2 ? 8 : i % 8 == 2 ? 32 : 16;
        chm_graph *g = chm_graph_new(test_job());
        chm_tensor *weights = few_bit_weights(
            g, CHM_SHAPE(filters, conv->window.size[0], conv->window.size[1], in[3] / conv->groups),
            bits, i % 2);
        chm_tensor *y = chm_convolve(g, graph_input(g, "x", CHM_SHAPE(in[0], in[1], in[2], in[3])),
                                     weights, random_constant(g, CHM_SHAPE(filters), 1), conv);
        y->producer->bits = width;
        y->producer->weight_bits = 8;
        expect_as_plain(finished(g, y), y->producer, bits,
                        width == 8 ? CHM_OP_PACKED_CONV : CHM_OP_PACKED_WIDE_CONV);
    }
}

/* Weights on a grid of 4 bits lose nothing, so the layer is as near as it is with 8. */
Test(packed, recurrent_layers_follow_the_reference)
{
    static const chm_recurrent kinds[] = {{.cell = CHM_LSTM},
                                          {.cell = CHM_GRU},
                                          {.cell = CHM_GRU, .linear_before_reset = true},
                                          {.cell = CHM_RNN, .reverse = true}};
    for (int64_t i = 0; i < 4; i++) {
        const int64_t units = 15 + 6 * i, rows = (i == 0 ? 4 : i == 3 ? 1 : 3) * units;
        chm_graph *g = chm_graph_new(test_job());
        g->has_few_bit_weights = true;
        chm_tensor *inputs[5] = {graph_input(g, "gates", CHM_SHAPE(6, 2, rows)),
                                 few_bit_weights(g, CHM_SHAPE(rows, units), 4, i % 2)};
        finished(g, chm_recur(g, inputs, kinds[i])->outputs[0]);
        chm_compile_options options = {.calibration = random_samples(g, 2, -3, 3),
                                       .precision = CHM_PRECISION_FX32};
        cr_expect_lt(compiled_error(g, &options, CHM_OP_PACKED_RECURRENT), 3e-4);
    }
}
