/* Front ends from files. test/frontends/README.md says where the expected values come from. */
#include "lib/compiler/join/join.h"
#include "ops/core/codes.h"
#include "test/support/support.h"

#include <string.h>

#define FOLDER SOURCE_ROOT "/test/frontends/"

enum {
    STEP = 32,
    FRAME = 48,
    FRAMES = 24,
    WINDOW_FRAMES = 5,
    WINDOWS = FRAMES - WINDOW_FRAMES + 1,
    FEATURES = 6,
    SCORES = 3
};

static chm_graph *words_behind(const char *frontend, chm_source_options options)
{
    options.frontend = frontend;
    return chm_import_file(test_job(), FOLDER "words.tflite", &options);
}

/* The graph's input at `count` places of pcm.npy, `hop` apart. */
static chm_samples windows_of(const chm_graph *graph, size_t hop, size_t count)
{
    size_t total;
    const double *pcm = npy_values(FOLDER "pcm.npy", &total);
    const size_t length = chm_count(graph->inputs[0].tensor);
    cr_assert_leq((count - 1) * hop + length, total);
    double *all = chm_alloc(test_job(), count * length, sizeof *all);
    for (size_t i = 0; i < count * length; i++)
        all[i] = pcm[i / length * hop + i % length] / 32768;
    return samples_of(graph, chm_duplicate(test_job(), &all, 1, sizeof all), count);
}

static results run_windows(const chm_graph *graph, size_t hop, size_t count)
{
    const chm_compiled compiled = chm_compile(graph, &(chm_compile_options){0});
    return run_everywhere(&compiled, windows_of(graph, hop, count), true);
}

static void expect_scores(const chm_graph *graph, const double *actual, const double *stored)
{
    for (size_t i = 0; i < SCORES; i++)
        cr_expect_float_eq(actual[i], real_value(&graph->outputs[0], stored[i]), 1e-4);
}

Test(join, a_float_front_end_needs_only_its_rate_and_leaves_a_quantised_model_exact)
{
    const chm_graph *graph =
        words_behind(FOLDER "tf_signal.tflite", (chm_source_options){.audio_rate = 16000});
    const double *expected = npy_values(FOLDER "tf_signal_scores.npy", NULL);
    const results got = run_windows(graph, STEP, WINDOWS);
    for (size_t i = 0; i < WINDOWS; i++)
        expect_scores(graph, got.values + SCORES * i, expected + SCORES * i);
    const chm_compiled compiled = chm_compile(graph, &(chm_compile_options){0});
    cr_expect_eq(count_ops(&compiled, CHM_OP_MAGNITUDE_SPECTRUM), 1);
    cr_expect_eq(((const chm_header *)compiled.blob)->nodes.count, 2);
}

Test(join, torchaudio_s_export_fuses_and_keeps_its_precision)
{
    const chm_graph *graph = chm_import_file(test_job(), FOLDER "torchaudio.onnx",
                                             &(chm_source_options){.audio_rate = 16000});
    size_t count;
    const double *expected = npy_values(FOLDER "torchaudio_features.npy", &count);
    cr_expect_gt(snr_db(expected, run_windows(graph, 0, 1).values, count), 80);
    const chm_graph *fused = chm_optimised(graph, &(chm_compile_options){0});
    cr_expect_eq(count_nodes(fused, CHM_SPECTRUM), 1);
    for (const chm_node *node = fused->first; node; node = node->next)
        cr_expect(node->kind != CHM_SPECTRUM || node->as.spectrum.hop == STEP);
}

Test(join, a_front_end_of_one_frame_runs_for_each_of_a_window)
{
    const chm_graph *graph =
        words_behind(FOLDER "signal.tflite", (chm_source_options){.frame_step = STEP});
    cr_assert_eq(graph->inputs[0].sample_rate, 16000);
    cr_assert_eq(chm_count(graph->inputs[0].tensor), (size_t)STEP * (WINDOW_FRAMES + 1));
    const double *expected = npy_values(FOLDER "signal_scores.npy", NULL);
    expect_scores(graph, run_windows(graph, 0, 1).values, expected);
    expect_scores(graph, run_reference(graph, windows_of(graph, 0, 1), false).values, expected);
}

Test(join, with_a_chunk_earlier_frames_are_narrow_state)
{
    const double *expected = npy_values(FOLDER "signal_scores.npy", NULL);
    for (size_t frames = 1; frames <= WINDOW_FRAMES; frames++) {
        const chm_source_options options = {.frame_step = frames > 1 ? STEP : 0,
                                            .chunk = frames * STEP};
        const chm_graph *graph = words_behind(FOLDER "signal.tflite", options);
        cr_assert_eq(chm_count(graph->inputs[0].tensor), FRAME + (frames - 1) * STEP);
        cr_assert_eq(graph->idle_runs, (WINDOW_FRAMES - 1) / frames);
        cr_assert(!graph->idle_runs || graph->states[1].value->quantisation->type == CHIMERA_INT8);
        const results got = run_windows(graph, options.chunk, FRAMES / frames);
        for (size_t run = graph->idle_runs; run < FRAMES / frames; run++)
            expect_scores(graph, got.values + SCORES * run,
                          expected + SCORES * frames * (run - graph->idle_runs));
    }
}

/* ---- Graphs that are made here ---- */

static chm_graph *echo(chm_shape shape)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", shape);
    return finished(graph, chm_apply(graph, x, (chm_unary){CHM_AFFINE, 2, 0}));
}

typedef struct pair {
    chm_graph *front;
    chm_graph *model;
    chm_source_options options;
    chm_graph *joined;
} pair;

static void join_pair(chm_job *job, void *argument)
{
    (void)job;
    pair *p = argument;
    p->joined = chm_join(p->front, p->model, &p->options);
    chm_make_audio(p->joined, 16000, true);
    chm_finish_graph(p->joined);
}

/* The Signal front end, and a model that gives the three frames of the run before. */
static pair with_wake_word(chm_source_options options)
{
    chm_graph *model = chm_graph_new(test_job());
    chm_tensor *x = graph_input(model, "x", CHM_SHAPE(1, 3, FEATURES));
    chm_tensor *before = chm_tensor_new(model, x->shape);
    x->quantisation = before->quantisation =
        chm_quantisation_new(test_job(), CHIMERA_INT8, 0.5, -128);
    model->inputs[0].quantised = true;
    model->inputs[0].source_type = "i1";
    chm_add_state(model, (chm_state){before, x, NULL});
    chm_graph *front =
        chm_import_file(test_job(), FOLDER "signal.tflite", &(chm_source_options){0});
    return (pair){front, finished(model, before), options, NULL};
}

Test(join, a_model_with_state_takes_each_frame_once)
{
    pair p = with_wake_word((chm_source_options){.chunk = (size_t)3 * STEP});
    join_pair(test_job(), &p);
    cr_assert_eq(p.joined->idle_runs, 0);
    const double *features = npy_values(FOLDER "signal_features.npy", NULL);
    const results got = run_windows(p.joined, p.options.chunk, FRAMES / 3);
    for (size_t i = got.per_sample; i < got.count; i++)
        cr_assert_eq(got.values[i], (features[i - got.per_sample] + 128) / 2);
}

static void expect_refusal(pair p, const char *words)
{
    const char *message = failure_of(join_pair, &p);
    cr_expect(strstr(message, words), "no '%s' in: %s", words, message);
}

Test(join, a_step_is_not_guessed_for_a_model_with_state)
{
    expect_refusal(with_wake_word((chm_source_options){.audio_rate = 1600}), "--frame-step N");
    expect_refusal(with_wake_word((chm_source_options){.frame_step = STEP, .chunk = STEP}),
                   "use --chunk 96");
}

Test(join, shapes_may_differ_only_by_ones_and_flattening)
{
    const chm_shape given = CHM_SHAPE(1, 4, 6);
    const chm_shape fitting[] = {CHM_SHAPE(24), CHM_SHAPE(4, 1, 6, 1), CHM_SHAPE(1, 4, 2, 3)};
    for (size_t i = 0; i < sizeof fitting / sizeof *fitting; i++) {
        pair p = {echo(given), echo(fitting[i]), {.audio_rate = 0}, NULL};
        join_pair(test_job(), &p);
        const double *x = random_values(24, -1, 1);
        const results got = run_reference(p.joined, samples_of(p.joined, &x, 1), false);
        for (size_t at = 0; at < 24; at++)
            cr_assert_eq(got.values[at], 4 * x[at]);
    }
    expect_refusal((pair){.front = echo(given), .model = echo(CHM_SHAPE(1, 6, 4))},
                   "transposition");
    expect_refusal((pair){.front = echo(given), .model = echo(CHM_SHAPE(1, 8, 6))},
                   "is 1x4x6, but the model's input 'x' is 1x8x6");
    expect_refusal((pair){.front = echo(CHM_SHAPE(6)), .model = echo(CHM_SHAPE(6, 4))},
                   "that many frames");
}

Test(join, unscaled_integers_before_a_float_model_get_a_warning)
{
    pair p = with_wake_word((chm_source_options){0});
    p.model = echo(CHM_SHAPE(FEATURES));
    join_pair(test_job(), &p);
    cr_assert_eq(p.joined->warnings.count, 1);
    cr_expect(strstr(p.joined->warnings.items[0], "integers with no scale"));
}

Test(join, a_quantised_front_end_is_rounded_once_to_the_model_s_steps)
{
    pair p = {echo(CHM_SHAPE(64)), echo(CHM_SHAPE(64)), {.audio_rate = 0}, NULL};
    p.front->outputs[0].tensor->quantisation =
        chm_quantisation_new(test_job(), CHIMERA_INT8, 1 / 64.0, 0);
    p.model->inputs[0].tensor->quantisation =
        chm_quantisation_new(test_job(), CHIMERA_UINT8, 3 / 64.0, 100);
    p.front->outputs[0].quantised = p.model->inputs[0].quantised = true;
    join_pair(test_job(), &p);
    double *x = chm_alloc(test_job(), 64, sizeof *x);
    for (int i = 0; i < 64; i++)
        x[i] = (i - 32) / 128.0;
    const chm_compiled compiled = chm_compile(p.joined, &(chm_compile_options){0});
    const results got =
        run_everywhere(&compiled, samples_of(p.joined, (const double *[]){x}, 1), false);
    for (int i = 0; i < 64; i++)
        cr_assert_float_eq(got.values[i], 2 * round((i - 32) / 3.0) * 3 / 64, 1e-6);
}
