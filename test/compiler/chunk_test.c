/* --chunk: the plain graph's bits, for less work. */
#include "lib/compiler/ranges_file.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"
#include "ops/core/codes.h"
#include "ops/spectrum/spectrum.h"
#include "test/support/signals.h"
#include "test/support/support.h"

#include <string.h>

typedef struct pair {
    const chm_graph *graph;
    chm_compile_options options;
    chm_compiled plain;
    chm_compiled chunked;
    test_signal signal;
} pair;

static pair pair_of(const chm_graph *graph, size_t axis, size_t chunk)
{
    pair p = {graph, .options = {.calibration = random_samples(graph, 4, -1, 1)},
              .signal = {1, 1, axis}};
    p.plain = chm_compile(graph, &p.options);
    p.options.source.chunk = chunk;
    p.chunked = chm_compile(graph, &p.options);
    return p;
}

static const chm_graph *stream_model(const char *name, chm_source_options source)
{
    return chm_import_file(
        test_job(), chm_text(test_job(), SOURCE_ROOT "/test/streams/%s.onnx", name), &source);
}

static double work_share(const pair *p)
{
    return (double)executed_macs(&p->chunked) / (double)executed_macs(&p->plain);
}

static void expect_windows(const pair *p, size_t count, size_t stride)
{
    compare_windows(test_job(), &p->plain, &p->chunked, &p->signal, count, stride, false);
}

/* Of the first `count` elements of an output whose first axis is time. */
static void expect_steps(const pair *p, size_t count)
{
    const size_t rows[] = {1, 1, 1}, kept[] = {count, 0, 0};
    cr_assert(chm_blob_chunking(p->chunked.blob).keeps_time);
    cr_assert_eq(compare_steps(test_job(), &p->plain, &p->chunked, &p->signal, rows, kept), count);
}

static void compile_pair(chm_job *job, void *argument)
{
    (void)job;
    pair *p = argument;
    p->chunked = chm_compile(p->graph, &p->options);
}

static void expect_refusal(pair *p, const char *words)
{
    const char *message = failure_of(compile_pair, p);
    cr_expect(strstr(message, words), "%s", message);
}

static chm_tensor *conv_over(chm_graph *graph, chm_tensor *x, int64_t size, int64_t before,
                             int64_t after)
{
    const int64_t channels = x->shape.dims[3];
    const chm_conv conv = {{{size, 1}, {1, 1}, {1, 1}, {before, 0}, {after, 0}}, .groups = 1};
    return chm_convolve(
        graph, x, random_constant(graph, CHM_SHAPE(channels, size, 1, channels), 0.3), NULL, &conv);
}

Test(chunk, a_causal_model_does_each_step_once_and_has_no_delay)
{
    const pair p = pair_of(stream_model("causal_gru", (chm_source_options){0}), 2, 8);
    expect_steps(&p, 400 * 4);
    cr_expect_eq(executed_macs(&p.chunked) * 50, executed_macs(&p.plain));
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).delay, 0);
}

Test(chunk, a_chunk_may_be_one_step_or_longer_than_the_model)
{
    const chm_graph *graph = stream_model("causal_gru", (chm_source_options){0});
    for (size_t chunk = 1; chunk < 1000; chunk += 600) {
        const pair p = pair_of(graph, 2, chunk);
        expect_steps(&p, 400 * 4);
    }
}

Test(chunk, an_hour_of_motion_ends_in_the_plain_bits)
{
    const pair p = pair_of(stream_model("motion_cnn", (chm_source_options){0}), 2, 16);
    expect_windows(&p, 3600 * 50 / 16, 1000);
    cr_expect_leq(work_share(&p), 0.1);
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).warm_up, 31);
}

Test(chunk, narrow_inputs_are_kept_narrow)
{
    const chm_source_options source = {.input_types = ONLY("signal=int8:1/128")};
    const pair p = pair_of(stream_model("motion_cnn", source), 2, 20);
    expect_windows(&p, 40, 1);
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).delay, 26 * 20 - 512);
}

static pair detector(size_t max_arena, chm_tune tune)
{
    const chm_source_options source = {.frontend = "lfcc"};
    pair p = {
        chm_import_file(test_job(), SOURCE_ROOT "/graphs/asvspoof/asvspoof_backend.onnx", &source),
        .signal = {2, 0.1, 1}};
    p.options.ranges =
        chm_read_ranges(test_job(), SOURCE_ROOT "/graphs/asvspoof/asvspoof_backend.tranges");
    p.plain = chm_compile(p.graph, &p.options);
    p.options.source.chunk = 7680;
    p.options.max_arena = max_arena;
    p.options.tune = tune;
    p.chunked = chm_compile(p.graph, &p.options);
    return p;
}

Test(chunk, padded_layers_redo_only_their_edges)
{
    const pair p = detector(0, CHM_TUNE_HOST);
    expect_windows(&p, 11, 5);
    cr_expect_leq(work_share(&p), 0.2);
    cr_expect_leq(p.chunked.arena_size, 200 * 1024);
}

Test(chunk, a_small_arena_keeps_less)
{
    const pair p = detector(72 * 1024, CHM_TUNE_CORTEX_M4);
    expect_windows(&p, 2, 1);
    cr_expect_leq(work_share(&p), 0.25);
    cr_expect_leq(p.chunked.arena_size, 72 * 1024);
}

static uint32_t frames_computed(const chm_header *blob)
{
    uint32_t frames = 0;
    for (const chm_node_record *n = chm_nodes(blob); n < chm_nodes(blob) + blob->nodes.count; n++)
        if (n->op == CHM_OP_MAGNITUDE_SPECTRUM)
            frames += ((const chm_spectrum_params *)chm_at(blob, n->params.offset))->frames;
    return frames;
}

Test(chunk, a_front_end_computes_only_new_frames)
{
    const chm_source_options source = {.frontend = SOURCE_ROOT "/test/streams/mfcc.onnx",
                                       .audio_rate = 16000};
    pair p = {chm_import_file(test_job(), zoo_path("mlperf_kws_int8", "model.tflite"), &source),
              .signal = {3, 0.05, 1}};
    p.plain = chm_compile(p.graph, &p.options);
    p.options.source.chunk = 1280;
    p.chunked = chm_compile(p.graph, &p.options);
    expect_windows(&p, 20, 1);
    cr_expect_eq(frames_computed(p.plain.blob), 49);
    cr_expect_eq(frames_computed(p.chunked.blob), 4);
}

Test(chunk, an_lstm_of_tflite_goes_on_from_chunk_to_chunk)
{
    const chm_source_options source = {.outputs = ONLY("tfl.unidirectional_sequence_lstm")};
    const char *path = zoo_path("tflm_mnist_lstm_int8", "model.tflite");
    const pair p = pair_of(chm_import_file(test_job(), path, &source), 1, 3);
    expect_steps(&p, 28 * 20);
}

/* Its state is a variable, which `run` resets for each window. */
Test(chunk, but_starts_afresh_in_each_window)
{
    const char *path = zoo_path("tflm_mnist_lstm_int8", "model.tflite");
    const pair p = pair_of(chm_import_file(test_job(), path, &(chm_source_options){0}), 1, 3);
    expect_windows(&p, 6, 1);
}

Test(chunk, one_that_misses_the_strides_is_told_the_nearest)
{
    pair p = pair_of(stream_model("motion_cnn", (chm_source_options){0}), 2, 4);
    p.options.source.chunk = 10;
    expect_refusal(&p, "need a multiple of 4; the nearest are 8 and 12");
    p.options.source.chunk = 3;
    expect_refusal(&p, "the nearest is 4");
}

Test(chunk, channels_do_not_pass_for_time)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = chm_move_axis(graph, graph_input(graph, "x", CHM_SHAPE(1, 40, 12, 1)), 1, 3);
    const pair p = pair_of(finished(graph, conv_over(graph, x, 3, 2, 0)), 2, 2);
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).axis, 2);
    expect_steps(&p, 12 * 40);
}

Test(chunk, nor_do_rows_that_never_meet)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 3, 40));
    finished(graph, chm_dense(graph, x, random_constant(graph, CHM_SHAPE(5, 40), 0.2), NULL));
    const pair p = pair_of(graph, 2, 4);
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).axis, 2);
    expect_windows(&p, 3, 1);
}

Test(chunk, a_square_input_needs_its_time_axis_named)
{
    chm_graph *graph = chm_graph_new(test_job());
    finished(graph, conv_over(graph, graph_input(graph, "x", CHM_SHAPE(1, 9, 9, 2)), 3, 0, 0));
    pair p = {graph,
              .options = {.calibration = random_samples(graph, 2, -1, 1), .source.chunk = 1}};
    expect_refusal(&p, "add --time-axis N");
    p.options.has_time_axis = true;
    expect_refusal(&p, "needs a time axis of two steps or more");
    p.options.time_axis = 4;
    expect_refusal(&p, "past the last axis");
}

Test(chunk, looking_ahead_delays_by_whole_chunks)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(1, 64, 1, 4));
    x = conv_over(graph, conv_over(graph, x, 7, 3, 3), 5, 2, 2);
    const pair p = pair_of(finished(graph, x), 1, 2);
    cr_expect_eq(chm_blob_chunking(p.chunked.blob).delay, 6);
    expect_steps(&p, (64 - 5) * 4);
}

/* Gates i, o, f and g, of which the first and third are always open, so that c counts. */
static chm_graph *counting_lstm(bool feeds_back)
{
    chm_graph *graph = chm_graph_new(test_job());
    static const double weights[] = {0.1, 1, 0.1, 0.5}, bias[] = {30, 0, 30, 2}, none[4] = {0};
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(20, 1, 1));
    chm_tensor *inputs[5] = {chm_dense(graph, x, chm_constant(graph, CHM_SHAPE(4, 1), weights),
                                       chm_constant(graph, CHM_SHAPE(4), bias)),
                             chm_constant(graph, CHM_SHAPE(4, 1), none)};
    inputs[3] = feeds_back ? chm_tensor_new(graph, CHM_SHAPE(1, 1)) : NULL;
    chm_node *node = chm_recur(graph, inputs, (chm_recurrent){.cell = CHM_LSTM});
    chm_add_output(graph, "y", node->outputs[0]);
    if (feeds_back) {
        chm_add_output(graph, "h", node->outputs[1]);
        chm_add_state(graph, (chm_state){inputs[3], node->outputs[1], NULL});
    }
    chm_finish_graph(graph);
    return graph;
}

Test(chunk, a_cell_that_grows_for_ever_does_not_wrap)
{
    const pair p = pair_of(counting_lstm(false), 0, 10);
    expect_steps(&p, 20);
    chm_runner *runner = chm_runner_new(test_job(), p.chunked.blob, p.chunked.blob_size, NULL);
    double zeros[10] = {0}, y[10];
    for (int run = 0; run < 50; run++) {
        chm_runner_run(runner, (const double *[]){zeros});
        chm_runner_output(runner, 0, y);
        cr_assert_float_eq(y[9], 0.5, 0.02, "run %d gives %g", run, y[9]);
    }
}

Test(chunk, a_layer_whose_state_is_fed_back_still_keeps_time)
{
    const pair p = pair_of(counting_lstm(true), 0, 5);
    expect_steps(&p, 20);
    chm_runner *runner = chm_runner_new(test_job(), p.chunked.blob, p.chunked.blob_size, NULL);
    double y[5], h;
    chm_runner_run(runner, (const double *[]){random_values(5, -1, 1)});
    chm_runner_output(runner, 0, y);
    chm_runner_output(runner, 1, &h);
    cr_expect_float_eq(h, y[4], 0.01);
}

Test(chunk, other_state_passes_between_whole_windows_only)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = conv_over(graph, graph_input(graph, "x", CHM_SHAPE(1, 30, 1, 3)), 3, 1, 1);
    chm_tensor *level = chm_tensor_new(graph, CHM_SHAPE(1, 1, 1, 3));
    chm_tensor *next = chm_combine(graph, CHM_ADD, chm_reduced(graph, x, CHM_LARGEST, 2, false),
                                   chm_apply(graph, level, (chm_unary){CHM_AFFINE, 0.5, 0}));
    chm_add_state(graph, (chm_state){level, next, NULL});
    const pair p = pair_of(finished(graph, next), 1, 4);
    compare_windows(test_job(), &p.plain, &p.chunked, &p.signal, 10, 1, true);
    cr_expect_eq(count_ops(&p.chunked, CHM_OP_LATCH), 1);
}

Test(chunk, nothing_is_kept_that_another_input_changes)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = conv_over(graph, graph_input(graph, "x", CHM_SHAPE(1, 30, 1, 3)), 3, 0, 0);
    x = chm_combine(graph, CHM_MUL, x, graph_input(graph, "gain", CHM_SHAPE(3)));
    x = chm_reduced(graph, conv_over(graph, x, 3, 0, 0), CHM_MEAN, 2, false);
    const pair p = pair_of(finished(graph, x), 1, 2);
    expect_windows(&p, 10, 1);
    cr_expect_lt(work_share(&p), 0.6);
}

Test(chunk, a_plain_graph_is_always_ready)
{
    const pair p = pair_of(counting_lstm(false), 0, 4);
    const chimera *plain = chm_runner_new(test_job(), p.plain.blob, p.plain.blob_size, NULL)->model;
    chimera *chunked = chm_runner_new(test_job(), p.chunked.blob, p.chunked.blob_size, NULL)->model;
    cr_expect(chimera_ready(plain) && !chimera_chunk(plain) && !chimera_delay(plain));
    cr_expect(!chimera_ready(NULL) && !chimera_chunk(NULL) && !chimera_delay(NULL));
    cr_expect(!chimera_ready(chunked) && chimera_chunk(chunked) == 4);
    chimera_run(chunked);
    cr_expect(chimera_ready(chunked));
    chimera_reset(chunked);
    cr_expect(!chimera_ready(chunked));
}
