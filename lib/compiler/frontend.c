#include "lib/compiler/frontend.h"

#include "lib/base/numbers.h"
#include "lib/compiler/ir/make.h"
#include "lib/compiler/ir/spectrum.h"

#include <math.h>

enum {
    SAMPLE_RATE = 16000,
    MAX_FILTERS = 512
};

const chm_lfcc_sizes chm_standard_lfcc = {320, 160, 1024, 256, 20, 0.97};

static void check_sizes(chm_job *job, const chm_lfcc_sizes *sizes)
{
    if (!chm_is_spectrum_length(sizes->length))
        chm_fail(job, "an LFCC transform's length must be from 16 to 65536, with no prime factors "
                      "but 2, 3 and 5, and under 32768 if odd");
    if (sizes->window < 1 || sizes->window > sizes->length)
        chm_fail(job, "an LFCC window must be no longer than its transform");
    if (sizes->bins < 2 || sizes->bins > sizes->length / 2 + 1)
        chm_fail(job, "LFCC filters must cover from 2 bins to half the transform's length plus 1");
    if (sizes->filters < 1 || sizes->filters > MAX_FILTERS)
        chm_fail(job, "LFCC takes from 1 to %d filters", MAX_FILTERS);
    if (!(fabs(sizes->emphasis) <= 1))
        chm_fail(job, "LFCC pre-emphasis must be from -1 to 1");
    chm_need_size(job, sizes->hop, 1, "the hop");
}

/* Marks a tensor that needs neither calibration nor fewer bits. */
static chm_tensor *wide(chm_tensor *x, double magnitude)
{
    x->has_range = true;
    x->range = (chm_range){-magnitude, magnitude};
    x->producer->bits = 32;
    return x;
}

/* The log10 of each triangle, and then of the whole band. */
static chm_tensor *log_energies(chm_graph *graph, chm_tensor *waveform, const chm_lfcc_sizes *sizes)
{
    chm_spectrum spectrum = {.hop = sizes->hop,
                             .before = sizes->window / 2,
                             .emphasis = sizes->emphasis,
                             .bias = 0x1p-23,
                             .curve = CHM_LOG,
                             .scale = 1 / log(10)};
    for (int64_t filter = 0; filter <= sizes->filters; filter++) {
        chm_add_filter(graph->job, &spectrum.bank);
        for (int64_t bin = 0; bin < sizes->bins; bin++) {
            double place = (double)(bin * (sizes->filters + 1)) / (double)(sizes->bins - 1);
            double triangle = fmax(0, 1 - fabs(place - (double)(filter + 1)));
            chm_add_term(graph->job, &spectrum.bank, (size_t)bin,
                         filter < sizes->filters ? triangle : 1 / (double)sizes->length);
        }
    }
    double *window = chm_alloc(graph->job, (size_t)sizes->length, sizeof *window);
    for (int64_t i = 0; i < sizes->window; i++)
        window[i] = 0.54 - 0.46 * cos(2 * CHM_PI * (double)i / (double)sizes->window);
    return chm_spectrum_of(graph, waveform, chm_constant(graph, CHM_SHAPE(sizes->length), window),
                           &spectrum, waveform->shape.dims[1] / sizes->hop + 1);
}

static chm_tensor *cepstra(chm_graph *graph, chm_tensor *logs, int64_t filters)
{
    int64_t columns = filters + 1;
    double *matrix = chm_alloc(graph->job, (size_t)(filters * columns), sizeof *matrix);
    matrix[filters] = 1;
    for (int64_t m = 1; m < filters; m++)
        for (int64_t j = 0; j < filters; j++)
            matrix[m * columns + j] =
                sqrt(2 / (double)filters) *
                cos(CHM_PI * (double)(m * (2 * j + 1)) / (double)(2 * filters));
    return chm_dense(graph, logs, chm_constant(graph, CHM_SHAPE(filters, columns), matrix), NULL);
}

/* The next frame less the one before, with the first and last repeated. */
static chm_tensor *difference(chm_graph *graph, chm_tensor *x)
{
    int64_t frames = x->shape.dims[1];
    chm_tensor *padded =
        chm_padded(graph, x, &(chm_pad){.before = {0, 1}, .after = {0, 1}}, CHM_PAD_EDGE);
    chm_tensor *next = chm_slice(graph, padded, 1, 2, frames, 1);
    chm_tensor *previous = chm_slice(graph, padded, 1, 0, frames, 1);
    return chm_combine(graph, CHM_SUB, next, previous);
}

chm_tensor *chm_lfcc(chm_graph *graph, chm_tensor *waveform, const chm_lfcc_sizes *sizes)
{
    check_sizes(graph->job, sizes);
    chm_need_rank(graph->job, waveform, 2, "a waveform");
    chm_need_size(graph->job, (int64_t)chm_count(waveform), 1, "a waveform's size");
    chm_tensor *logs = log_energies(graph, waveform, sizes);
    chm_range range = chm_spectrum_range(logs->producer, 1);
    wide(logs, chm_magnitude(range));

    /* A row of the DCT has length 1 and sums to 0. */
    double magnitude =
        fmax(logs->range.high, sqrt((double)sizes->filters) * (range.high - range.low) / 2);
    chm_tensor *parts[3] = {wide(cepstra(graph, logs, sizes->filters), magnitude)};
    parts[1] = wide(difference(graph, parts[0]), 2 * magnitude);
    parts[2] = wide(difference(graph, parts[1]), 4 * magnitude);
    return chm_concat(graph, parts, 3, 2);
}

void chm_add_lfcc(chm_graph *graph)
{
    const chm_lfcc_sizes *sizes = &chm_standard_lfcc;
    chm_job *job = graph->job;
    if (graph->input_count != 1)
        chm_fail(job,
                 "--frontend needs a model with one input, and this has %zu; remove the others "
                 "with --set or --state",
                 graph->input_count);
    chm_tensor *features = graph->inputs[0].tensor;
    const chm_shape *shape = &features->shape;
    if (shape->rank < 2 || shape->dims[shape->rank - 1] != 3 * sizes->filters ||
        shape->dims[shape->rank - 2] < 2 || !chm_count(features) || features->integer)
        chm_fail(job,
                 "--frontend lfcc gives two or more frames of 60 real features, but input '%s' is "
                 "%s; if the model takes samples, use --audio instead",
                 graph->inputs[0].name, chm_shape_text(job, shape));

    int64_t clips = (int64_t)chm_span(shape, 0, shape->rank - 2);
    chm_tensor *waveform =
        chm_tensor_new(graph, CHM_SHAPE(clips, (shape->dims[shape->rank - 2] - 1) * sizes->hop));
    waveform->name = "waveform";
    graph->input_count = 0;
    chm_add_input(graph, waveform->name, waveform)->sample_rate = SAMPLE_RATE;
    graph->cursor = graph->first;
    graph->scope = "lfcc";
    chm_take_over(graph, chm_in_shape(graph, chm_lfcc(graph, waveform, sizes), *shape)->producer,
                  features);
    graph->cursor = NULL;
    chm_relink(graph);
}
