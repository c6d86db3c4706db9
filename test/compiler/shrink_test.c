/* --weight-bits, --max-blob, and weights that arrive in a few bits. */
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <string.h>

enum {
    WIDTH = 96,
    ROWS = 48
};

static chm_tensor *random_dense(chm_graph *g, chm_tensor *x, double magnitude)
{
    return chm_dense(g, x, random_constant(g, CHM_SHAPE(WIDTH, chm_last_dim(x)), magnitude),
                     random_constant(g, CHM_SHAPE(WIDTH), magnitude));
}

/* Two layers side by side, of which the second adds far less to the result. */
static chm_graph *two_layers(void)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *a = random_dense(g, graph_input(g, "a", CHM_SHAPE(ROWS, WIDTH)), 1);
    chm_tensor *b = random_dense(g, graph_input(g, "b", CHM_SHAPE(ROWS, WIDTH)), 0.1);
    a->producer->name = "loud";
    b->producer->name = "quiet";
    return finished(g, chm_combine(g, CHM_ADD, a, b));
}

static uint32_t bits_of(const chm_compiled *compiled, const char *name)
{
    for (const chm_node *node = compiled->graph->first; node; node = node->next)
        if (node->kind == CHM_DENSE && strcmp(node->name, name) == 0)
            return node->weight_bits;
    return 0;
}

/* Uniform weights in b bits have 6.02 b dB; a grid with a point at 0 loses a little of that. */
Test(shrink, each_bit_gives_six_decibels_and_costs_its_bytes)
{
    chm_graph *g = two_layers();
    chm_compile_options options = {.calibration = random_samples(g, 4, -1, 1)};
    const size_t plain = chm_compile(g, &(chm_compile_options){.calibration = options.calibration,
                                                               .precision = CHM_PRECISION_INT8})
                             .blob_size;
    for (uint32_t bits = 2; bits <= 5; bits++) {
        options.weight_bits = bits;
        chm_compiled compiled = chm_compile(g, &options);
        cr_expect_eq(count_ops(&compiled, CHM_OP_PACKED_CONV), 2);
        cr_expect_leq(compiled.blob_size, plain - 2 * WIDTH * WIDTH * (8 - bits) / 8 + 128);
        cr_expect_gt(compiled_snr(g, &options), 6.02 * bits - 2.5, "%u bits", bits);
    }
}

/* Inputs that span few directions let most of the rounding error cancel. */
Test(shrink, rounding_against_the_inputs_beats_rounding_to_nearest)
{
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *x = chm_dense(g, graph_input(g, "x", CHM_SHAPE(ROWS, 8)),
                              random_constant(g, CHM_SHAPE(WIDTH, 8), 1), NULL);
    finished(g, random_dense(g, chm_apply(g, x, (chm_unary){.function = CHM_TANH}), 1));
    chm_compile_options options = {.calibration = random_samples(g, 8, -0.3, 0.3),
                                   .weight_bits = 3};
    chm_compiled compiled = chm_compile(g, &options);
    const chm_samples unseen = random_samples(g, 2, -0.3, 0.3);
    const results expected = run_reference(g, unseen, false);
    cr_expect_gt(snr_db(expected.values, run_blob(&compiled, unseen, false).values, expected.count),
                 6.02 * 3 + 6);
}

/* Each row repeats four values: in turn, or in runs for the sample that is `odd`. */
static chm_samples samples_with_odd_one(const chm_graph *g, size_t count, size_t odd)
{
    double *values = random_values(count * ROWS * WIDTH, -1, 1);
    const double *few = random_values(count * ROWS * 4, -1, 1);
    for (size_t row = 0; row < count * ROWS; row++)
        for (size_t k = 0; k < WIDTH; k++)
            values[row * WIDTH + k] = few[row * 4 + (row / ROWS == odd ? k / (WIDTH / 4) : k % 4)];
    return samples_of(g, (const double *[]){values}, count);
}

/* The second sample is held out. Its figure must still show what a new kind of input would get. */
Test(shrink, rounding_learns_from_the_only_sample_of_a_kind_wherever_it_comes)
{
    chm_graph *g = chm_graph_new(test_job());
    finished(g, random_dense(g, graph_input(g, "x", CHM_SHAPE(ROWS, WIDTH)), 1));
    const chm_samples unseen = samples_with_odd_one(g, 1, 0);
    const results expected = run_reference(g, unseen, false);
    for (size_t odd = 0; odd < 3; odd++) {
        const chm_compiled compiled =
            chm_compile(g, &(chm_compile_options){.calibration = samples_with_odd_one(g, 6, odd),
                                                  .weight_bits = 3});
        const results got = run_blob(&compiled, unseen, false);
        cr_expect_gt(snr_db(expected.values, got.values, got.count), 6.02 * 3 + 4, "%zu", odd);
        cr_expect_eq(compiled.accuracy.held_out_snr < 6.02 * 3 + 4, odd == 1, "%zu", odd);
        cr_assert_eq(compiled.warnings.count, odd == 1);
        cr_expect(odd != 1 || strstr(compiled.warnings.items[0], "or the rounding"));
    }
}

Test(shrink, a_limit_takes_bits_where_they_matter_least_whatever_the_tuning)
{
    chm_graph *g = two_layers();
    chm_compile_options options = {.calibration = random_samples(g, 4, -1, 1), .max_blob = 13000};
    results first = {0};
    for (options.tune = CHM_TUNE_X86_64; options.tune <= CHM_TUNE_GENERIC; options.tune++) {
        chm_compiled compiled = chm_compile(g, &options);
        cr_expect(compiled.blob_size <= 13000 &&
                  compiled.blob_size > 13000 - 2 * WIDTH * WIDTH / 8);
        cr_expect_geq(bits_of(&compiled, "loud"), bits_of(&compiled, "quiet") + 2);
        cr_expect(strstr(compiled.notes.items[0], "takes the SNR from"));
        const results r = run_blob(&compiled, options.calibration, false);
        first = first.values ? first : r;
        cr_expect_eq(largest_error(first.values, r.values, r.count), 0);
    }
}

Test(shrink, a_limit_that_is_met_changes_nothing)
{
    chm_graph *g = two_layers();
    chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1)};
    const chm_compiled plain = chm_compile(g, &options);
    options.max_blob = plain.blob_size + 1024;
    const chm_compiled limited = chm_compile(g, &options);
    cr_expect(limited.blob_size == plain.blob_size &&
              memcmp(limited.blob, plain.blob, plain.blob_size) == 0);
}

static void compile_within(chm_job *job, void *limit)
{
    (void)job;
    chm_graph *g = two_layers();
    chm_compile(g, &(chm_compile_options){.calibration = random_samples(g, 2, -1, 1),
                                          .max_blob = *(size_t *)limit});
}

Test(shrink, a_limit_that_cannot_be_met_names_one_that_can)
{
    size_t limit = 3000;
    const char *message = failure_of(compile_within, &limit);
    cr_assert(strstr(message, "--max-blob 3000") && strstr(message, "the least found"), "%s",
              message);
    limit = strtoul(strstr(message, "needs ") + strlen("needs "), NULL, 10);
    cr_expect(limit > 2 * WIDTH * WIDTH / 4 && limit < 2 * WIDTH * WIDTH / 2);
    compile_within(NULL, &limit);
}

Test(shrink, names_can_be_left_out)
{
    chm_graph *g = two_layers();
    chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1)};
    const chm_compiled plain = chm_compile(g, &options);
    options.no_names = true;
    const chm_compiled trimmed = chm_compile(g, &options);
    cr_expect_lt(trimmed.blob_size, plain.blob_size);
    const chm_header *blob = trimmed.blob;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        cr_expect_str_eq(chm_text_at(blob, chm_nodes(blob)[i].name), "");
    cr_expect_str_eq(chm_text_at(blob, chm_ports(blob)[1].name), "b");
    const results r = run_blob(&plain, options.calibration, false);
    cr_expect_eq(
        largest_error(r.values, run_blob(&trimmed, options.calibration, false).values, r.count), 0);
}

/* As MatMulNBits has them: each block has a scale and a zero point of its own. */
static chm_graph *blocked_layer(size_t depth, size_t block, int bits)
{
    chm_graph *g = chm_graph_new(test_job());
    g->has_few_bit_weights = true;
    const size_t count = WIDTH * depth;
    double *values = random_values(count, 0, (1 << bits) - 0.01);
    const double *scales = random_values(count, -0.1, 0.1),
                 *zeros = random_values(count, 0, (1 << bits) - 0.01);
    for (size_t i = 0; i < count; i++) {
        const size_t first = i - i % depth % block;
        values[i] = (floor(values[i]) - floor(zeros[first])) * scales[first];
    }
    chm_tensor *x = graph_input(g, "x", CHM_SHAPE(ROWS, (int64_t)depth));
    return finished(
        g, chm_dense(g, x, chm_constant(g, CHM_SHAPE(WIDTH, (int64_t)depth), values), NULL));
}

Test(shrink, blocks_of_few_bits_stay_that_small_and_as_good_as_int8)
{
    static const size_t blocks[] = {16, 32, 128, 256};
    for (size_t i = 0; i < 8; i++) {
        const size_t depth = i % 3 ? 256 : 200, block = blocks[i / 2], bits = i % 2 ? 4 : 2;
        chm_graph *g = blocked_layer(depth, block, (int)bits);
        chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1),
                                       .precision = CHM_PRECISION_INT8,
                                       .tune = CHM_TUNE_X86_64 + i % 5};
        const chm_compiled compiled = chm_compile(g, &options);
        cr_expect_eq(count_ops(&compiled, CHM_OP_PACKED_CONV), 1);
        cr_expect_lt(compiled.blob_size,
                     WIDTH * ((depth + 15) / 16 * 2 * bits + 2 * (depth / block + 1)) + 2400);
        cr_expect_gt(compiled_snr(g, &options), 36, "case %zu", i);
    }
}

static size_t widened_nodes(const chm_compiled *compiled)
{
    size_t count = 0;
    for (const chm_node *node = compiled->graph->first; node; node = node->next)
        count += node->bits > 8 && chm_traits_of(node)->layer;
    return count;
}

Test(shrink, auto_widens_activations_only_where_the_weights_leave_a_gain)
{
    chm_graph *g = two_layers();
    chm_compile_options options = {.calibration = random_samples(g, 4, -1, 1), .weight_bits = 3};
    chm_compiled compiled = chm_compile(g, &options);
    cr_expect_eq(widened_nodes(&compiled), 0);
    cr_expect(compiled.warnings.count == 1 && strstr(compiled.warnings.items[0], "--weight-bits"));

    /* One channel is so large that int8 loses the others, on which the result depends. */
    g = chm_graph_new(test_job());
    double *weights = random_values((size_t)WIDTH * WIDTH, -1, 1),
           *input = random_values((size_t)4 * ROWS * WIDTH, -1, 1);
    for (size_t row = 0; row < (size_t)4 * ROWS; row++) {
        weights[row % WIDTH * WIDTH] = 0;
        input[row * WIDTH] *= 100;
    }
    finished(g, chm_dense(g, graph_input(g, "x", CHM_SHAPE(ROWS, WIDTH)),
                          chm_constant(g, CHM_SHAPE(WIDTH, WIDTH), weights), NULL));
    options = (chm_compile_options){.calibration = samples_of(g, (const double *const *)&input, 4),
                                    .weight_bits = 6};
    cr_expect_gt(compiled_snr(g, &options), 30);
}

Test(shrink, filters_that_compete_for_an_output_pack_too)
{
    const chm_conv conv = {{{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, .groups = 1};
    const chm_pool pool = {.window = {.size = {2, 2}, .stride = {2, 2}, .dilation = {1, 1}}};
    chm_graph *g = chm_graph_new(test_job());
    chm_tensor *y = chm_convolve(g, graph_input(g, "x", CHM_SHAPE(1, 10, 12, 7)),
                                 random_constant(g, CHM_SHAPE(38, 3, 3, 7), 1),
                                 random_constant(g, CHM_SHAPE(38), 1), &conv);
    y = chm_combine(g, CHM_MAX, chm_slice(g, y, 3, 0, 19, 1), chm_slice(g, y, 3, 19, 19, 1));
    finished(g, chm_pooled(g, y, &pool));
    chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1),
                                   .precision = CHM_PRECISION_INT8,
                                   .weight_bits = 5};
    for (options.tune = CHM_TUNE_X86_64; options.tune <= CHM_TUNE_GENERIC; options.tune++) {
        const chm_compiled compiled = chm_compile(g, &options);
        cr_expect(count_ops(&compiled, CHM_OP_PACKED_CONV) == 1 &&
                  count_nodes(compiled.graph, CHM_BINARY) == 0);
        cr_expect_gt(compiled_snr(g, &options), 30);
    }
}

Test(shrink, a_transform_keeps_its_wide_weights)
{
    chm_graph *g = chm_graph_new(test_job());
    finished(g, chm_fourier(g, graph_input(g, "x", CHM_SHAPE(4, 77, 2)), (chm_dft){.length = 77}));
    chm_compile_options options = {.calibration = random_samples(g, 2, -1, 1), .weight_bits = 2};
    cr_expect_gt(compiled_snr(g, &options), 70);
}

/* test/cli/cases_test.c checks their results. */
Test(shrink, files_with_4_bit_weights_stay_packed)
{
    static const char *const files[] = {"matmul_nbits/model.onnx", "uint4_weights/model.onnx",
                                        "tflite_int4_weights/model.tflite"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        const char *path = chm_text(test_job(), SOURCE_ROOT "/test/cases/%s", files[i]);
        const chm_graph *g = chm_import_file(test_job(), path, &(chm_source_options){0});
        const chm_compiled kept = chm_compile(g, &(chm_compile_options){.shapes_only = true});
        const chm_compiled unpacked =
            chm_compile(g, &(chm_compile_options){.shapes_only = true, .weight_bits = 8});
        cr_expect(count_ops(&kept, CHM_OP_PACKED_CONV) && !count_ops(&kept, CHM_OP_CONV), "%s",
                  files[i]);
        cr_expect_eq(count_ops(&unpacked, CHM_OP_PACKED_CONV), 0, "%s", files[i]);
    }
}
