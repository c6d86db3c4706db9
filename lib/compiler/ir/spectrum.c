#include "lib/compiler/ir/spectrum.h"

#include "ops/spectrum/mixed_spectrum.h"

#include <math.h>

bool chm_is_spectrum_length(int64_t length)
{
    return length >= 2 * (int64_t)CHM_SPECTRUM_MIN_POINTS && length <= UINT32_MAX &&
           chm_suits_mixed_spectrum((uint32_t)(length % 2 ? length : length / 2));
}

size_t chm_term_count(const chm_filterbank *bank)
{
    return bank->filters ? bank->ends[bank->filters - 1] : 0;
}

void chm_add_filter(chm_job *job, chm_filterbank *bank)
{
    bank->ends = chm_grow(job, bank->ends, bank->filters, sizeof *bank->ends);
    bank->ends[bank->filters] = (uint32_t)chm_term_count(bank);
    bank->filters++;
}

void chm_add_term(chm_job *job, chm_filterbank *bank, size_t bin, double weight)
{
    if (weight == 0)
        return;
    uint32_t *end = &bank->ends[bank->filters - 1];
    bank->terms = chm_grow(job, bank->terms, *end, sizeof *bank->terms);
    bank->terms[(*end)++] = (chm_bin_weight){bin, weight};
}

void chm_scale_bank(chm_job *job, chm_filterbank *bank, double factor)
{
    size_t count = chm_term_count(bank);
    bank->terms = chm_duplicate(job, bank->terms, count, sizeof *bank->terms);
    for (size_t i = 0; i < count; i++)
        bank->terms[i].weight *= factor;
}

static chm_range filter_sums(const chm_filterbank *bank)
{
    chm_range sums = {INFINITY, 0};
    for (size_t filter = 0, i = 0; filter < bank->filters; filter++) {
        double sum = 0;
        for (; i < bank->ends[filter]; i++)
            sum += bank->terms[i].weight;
        sums = chm_hull(sums, (chm_range){sum, sum});
    }
    return sums;
}

double chm_heaviest_filter(const chm_filterbank *bank)
{
    return filter_sums(bank).high;
}

chm_tensor *chm_spectrum_of(chm_graph *graph, chm_tensor *x, chm_tensor *window,
                            const chm_spectrum *spectrum, int64_t frames)
{
    chm_node *node = chm_node_new(graph, CHM_SPECTRUM, (chm_tensor *[]){x, window}, 2);
    node->as.spectrum = *spectrum;
    node->bits = 32;
    return chm_node_output(graph, node,
                           CHM_SHAPE(x->shape.dims[0], frames, (int64_t)spectrum->bank.filters));
}

double chm_bin_level(const chm_spectrum *spectrum, double power)
{
    return spectrum->magnitudes ? sqrt(fmax(power + spectrum->bin_bias, spectrum->bin_floor))
                                : power;
}

double chm_spectrum_curve(const chm_spectrum *spectrum, double energy)
{
    double x = fmax(energy + spectrum->bias, spectrum->floor);
    x = spectrum->curve == CHM_LOG ? log(x) : spectrum->curve == CHM_POWER ? sqrt(x) : x;
    return spectrum->scale * x + spectrum->offset;
}

double chm_least_energy(const chm_spectrum *spectrum)
{
    return chm_bin_level(spectrum, 0) * filter_sums(&spectrum->bank).low;
}

chm_range chm_spectrum_range(const chm_node *node, double magnitude)
{
    const chm_spectrum *spectrum = &node->as.spectrum;
    const chm_tensor *window = node->inputs[1];
    double peak = 0;
    for (size_t i = 0; i < chm_count(window); i++)
        peak += fabs(window->data[i]) * magnitude * (1 + fabs(spectrum->emphasis));
    if (spectrum->transformed)
        peak = sqrt(2) * magnitude;
    double quiet = chm_spectrum_curve(spectrum, chm_least_energy(spectrum));
    double loud = chm_spectrum_curve(spectrum, chm_bin_level(spectrum, peak * peak) *
                                                   chm_heaviest_filter(&spectrum->bank));
    return (chm_range){fmin(quiet, loud), fmax(quiet, loud)};
}
