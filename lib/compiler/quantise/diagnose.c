/* Finds the tensor in which a blob first parts from the float reference, and tries remedies, so
 * that it suggests only one that works. */
#include "lib/compiler/quantise/check.h"
#include "lib/compiler/quantise/noise.h"
#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/quantise/statistics.h"
#include "lib/compiler/reference/reference.h"

/* The machine keeps pace with the reference, which shows it each tensor in turn. */
typedef struct comparison {
    chm_machine *machine;
    size_t *written;    /* by buffer index: how many instructions have run once it is; 0 if never */
    chm_powers *powers; /* by tensor id */
    float *values;
} comparison;

static void compare_tensor(void *context, const chm_tensor *tensor, double *wanted)
{
    const comparison *c = context;
    chm_buffer *buffer = c->machine->program->by_tensor[tensor->id];
    const chm_node *node = tensor->producer;
    if (!buffer || (node && (chm_traits_of(node)->rearranges || !c->written[buffer->index])))
        return;
    chm_machine_run_to(c->machine, node ? c->written[buffer->index] : 0);
    chm_machine_read(c->machine, buffer, c->values);
    for (size_t i = 0; i < buffer->count; i++)
        chm_add_value(&c->powers[tensor->id], wanted[i], c->values[i]);
}

static chm_powers *compare_all_tensors(const chm_trials *trials, const chm_program *program)
{
    const double most_macs = 4e10;
    chm_job *job = program->job;
    comparison c = {chm_machine_new(job, program),
                    chm_alloc(job, program->buffer_count, sizeof(size_t)),
                    chm_alloc(job, program->graph->tensor_count, sizeof(chm_powers)), NULL};
    size_t largest = 0;
    for (size_t i = 0; i < program->buffer_count; i++)
        if (program->buffers[i]->space != CHM_IN_BLOB && program->buffers[i]->count > largest)
            largest = program->buffers[i]->count;
    c.values = chm_alloc(job, largest, sizeof *c.values);
    for (size_t i = 0; i < program->instruction_count; i++)
        for (size_t k = 0; k < program->instructions[i]->outputs; k++)
            if (program->instructions[i]->operands[k])
                c.written[program->instructions[i]->operands[k]->index] = i + 1;
    chm_reference *reference = chm_reference_new(job, program->graph);
    for (size_t i = 0;
         i < trials->count && (double)i * (double)trials->graph->source_macs < most_macs; i++) {
        const double *const *inputs = (const double *const *)trials->inputs[i];
        chm_machine_start(c.machine, inputs);
        chm_reference_run(reference, inputs, compare_tensor, &c);
        chm_machine_run_to(c.machine, program->instruction_count);
    }
    return c.powers;
}

static double noise_of(chm_powers powers)
{
    return powers.signal > 0 ? powers.noise / powers.signal : 0;
}

/* A tensor may be noisy and do no harm, so this follows the noise back from the worst output, to
 * the first tensor under `snr` since it was last well above. */
static const chm_tensor *first_at_fault(chm_job *job, const chm_graph *graph,
                                        const chm_powers *powers, double snr)
{
    const double well_above = snr + 10;
    double *noise = chm_alloc(job, graph->tensor_count, sizeof *noise);
    const chm_tensor **origin = chm_alloc(job, graph->tensor_count, sizeof *origin);
    for (size_t id = 0; id < graph->tensor_count; id++) {
        noise[id] = noise_of(powers[id]);
        origin[id] = chm_decibels(noise[id]) < snr ? graph->tensors[id] : NULL;
    }
    for (const chm_node *node = graph->first; node; node = node->next) {
        const chm_tensor *worst = NULL;
        for (size_t i = 0; i < node->input_count; i++)
            if (node->inputs[i] && (!worst || noise[node->inputs[i]->id] > noise[worst->id]))
                worst = node->inputs[i];
        for (size_t i = 0; worst && i < node->output_count; i++) {
            size_t id = node->outputs[i]->id;
            if (powers[id].signal == 0) /* it could not be compared */
                noise[id] = noise[worst->id];
            if (origin[worst->id] && chm_decibels(noise[id]) < well_above)
                origin[id] = origin[worst->id];
        }
    }
    const chm_tensor *worst = graph->outputs[0].tensor;
    for (size_t k = 1; k < graph->output_count; k++)
        if (noise[graph->outputs[k].tensor->id] > noise[worst->id])
            worst = graph->outputs[k].tensor;
    return origin[worst->id] ? origin[worst->id] : worst;
}

/* The SNR on the trials with every node at 32 bits that can be, or with the ranges measured. */
static double snr_with(chm_trials *trials, bool wide, bool measured_ranges)
{
    const chm_graph *chosen = trials->graph;
    chm_job *job = chm_job_child(trials->job);
    chm_graph *graph = chm_graph_copy(job, chosen);
    for (chm_node *node = graph->first; wide && node; node = node->next)
        node->bits = node->bits == 32 ? 32 : 0;
    if (wide)
        chm_choose_widths(graph, CHM_PRECISION_FX32);
    for (size_t id = 0; measured_ranges && id < graph->tensor_count; id++)
        if (graph->tensors[id]->statistics)
            graph->tensors[id]->range = graph->tensors[id]->statistics->range;
    trials->graph = graph;
    chm_program *program = chm_trial_program(trials);
    trials->graph = chosen;
    float *got = chm_run_trials(trials, program, 0, trials->count);
    double snr =
        chm_decibels(chm_trial_noise(trials, trials->expected, got, 0, trials->count).outputs);
    chm_release(got);
    chm_job_free(program->job);
    chm_job_free(job);
    return snr;
}

/* Names an input with a channel that varies by too little to show beside its largest; or NULL. */
static const char *uneven_input(const chm_graph *graph)
{
    for (const chm_port *port = graph->inputs; port < graph->inputs + graph->input_count; port++) {
        const chm_statistics *seen = port->tensor->statistics;
        for (size_t c = 0; seen && c < seen->channels; c++) {
            double spread = sqrt(seen->square[c] - seen->mean[c] * seen->mean[c]);
            double largest = chm_magnitude(seen->range);
            if (spread > 0 && spread < 0x1p-24 * largest)
                return chm_text(
                    graph->job,
                    "32 bits cannot hold input %s, whose channels are too far apart for "
                    "one format: one reaches %.3g, and channel %zu varies by %.3g; "
                    "scale the features before the model",
                    port->name, largest, c, spread);
        }
    }
    return NULL;
}

/* Blames the type that the user gave a port; or NULL. */
static const char *narrow_port(const chm_graph *graph, const chm_tensor *fault)
{
    for (size_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].bound.type && graph->inputs[i].tensor == fault)
            return "its --input-type does not suit these samples; change the type or the scale";
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i].bound.type && graph->outputs[i].tensor == fault)
            return "its --output-type does not suit its values; change the type or the scale";
    return NULL;
}

static const char *remedy_for(chm_trials *trials, const chm_tensor *fault, double snr,
                              double wanted, const chm_compile_options *options)
{
    chm_job *job = trials->graph->job;
    bool searched = options->precision == CHM_PRECISION_AUTO;
    const char *narrow = narrow_port(trials->graph, fault);
    double wide = options->precision == CHM_PRECISION_FX32 ? snr : snr_with(trials, true, false);
    if (options->ranges.count && snr_with(trials, false, true) >= wanted)
        return "the ranges of --ranges do not suit these samples; leave that flag out";
    if (wide >= wanted)
        return chm_text(job, "%s--precision fx32 gives %.1f dB",
                        searched ? "" : "--precision auto widens what needs it, and ", wide);
    if (options->ranges.count && snr_with(trials, true, true) >= wanted)
        return "leave out --ranges, and use --precision fx32";
    if (narrow)
        return narrow;
    for (const chm_node *node = trials->graph->first; chm_shrinks_weights(options) && node;
         node = node->next)
        if (node->weight_bits && node->weight_bits < 8)
            return chm_text(job, "give the weights more bits with a larger %s",
                            options->max_blob ? "--max-blob" : "--weight-bits");
    if (fmax(snr, wide) >= CHM_FAITHFUL_SNR)
        return chm_text(job, "no width gives that much; ask for --min-snr %.0f at most",
                        floor(fmax(snr, wide)));
    if (fault->quantisation)
        return "the model's own quantisation is at fault; compile its float form";
    const char *uneven = uneven_input(trials->graph);
    return uneven ? uneven
                  : "32 bits cannot hold its values, or those that it is made from; narrow their "
                    "span in the model, or cut the model before it with --output";
}

/* Names the tensor in which the integers lose it, and a remedy. */
static const char *blame_rounding(chm_trials *trials, double snr, double wanted,
                                  const chm_compile_options *options)
{
    chm_program *program = chm_trial_program(trials);
    const chm_powers *powers = compare_all_tensors(trials, program);
    const chm_tensor *found = first_at_fault(program->job, program->graph, powers, wanted);
    double found_snr =
        powers[found->id].signal > 0 ? chm_decibels(noise_of(powers[found->id])) : snr;
    /* A conversion goes by the name of what it converts. */
    while (found->id >= trials->graph->tensor_count)
        found = found->producer->inputs[0];
    const chm_tensor *fault = trials->graph->tensors[found->id];
    chm_job_free(program->job);
    return chm_text(trials->graph->job, "the first tensor at fault is %s (%s, %.1f dB); %s",
                    fault->name, fault->producer ? chm_kind_name(fault->producer->kind) : "input",
                    found_snr, remedy_for(trials, fault, snr, wanted, options));
}

/* Values with long tails, or of too few samples, go past their ranges on new inputs. */
static const char *doubt_ranges(chm_trials *trials, const chm_accuracy *accuracy,
                                const chm_compile_options *options)
{
    const double most_work = 1e10;
    double snr = accuracy->held_out_snr;
    if (chm_reference_work(trials->graph) * (double)trials->count < most_work)
        snr = fmin(snr, chm_snr_as_if_new(trials));
    if (snr >= CHM_FAITHFUL_SNR)
        return NULL;
    if (chm_shrinks_weights(options))
        return chm_text(trials->graph->job,
                        "the blob is %.1f dB from the float model, but only %.1f where a sample "
                        "has no say in the ranges or the rounding, so new inputs may fare as "
                        "badly; bring more samples, or allow the weights more bits",
                        accuracy->snr, snr);
    return chm_text(trials->graph->job,
                    "the blob is %.1f dB from the float model, but only %.1f where a sample has "
                    "no say in the ranges, so new inputs may saturate; bring more samples%s",
                    accuracy->snr, snr,
                    options->precision == CHM_PRECISION_FX32
                        ? ""
                        : ", or use --precision fx32, which leaves more room");
}

const char *chm_diagnosis(chm_trials *trials, const chm_source_check *source,
                          const chm_accuracy *accuracy, const chm_compile_options *options)
{
    chm_job *job = trials->graph->job;
    const double wanted = fmax(CHM_FAITHFUL_SNR, options->min_snr);
    if (accuracy->snr >= wanted)
        return accuracy->held_out && !options->ranges.count
                   ? doubt_ranges(trials, accuracy, options)
                   : NULL;
    const char *cause = chm_blame_passes(source, accuracy->snr, options);
    return chm_text(job, "the blob is only %.1f dB from the float model, under %s%.4g; %s",
                    accuracy->snr, options->min_snr > CHM_FAITHFUL_SNR ? "--min-snr " : "", wanted,
                    cause ? cause : blame_rounding(trials, accuracy->snr, wanted, options));
}
