/* From a chimera_compile_spec to the compiler's options. */
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/ranges_file.h"

#include <string.h>

/* The place of `word` among `choices`; NULL picks the first. */
static int choice(chm_job *job, const char *word, const char *choices)
{
    int place = word ? chm_word_index(word, choices) : 0;
    if (place < 0)
        chm_fail(job, "'%s' is not one of: %s", word, choices);
    return place;
}

static chm_texts listed(const char *const *items)
{
    chm_texts texts = {(const char **)items, 0};
    while (items && items[texts.count])
        texts.count++;
    return texts;
}

static chm_texts checked_metadata(chm_job *job, chm_texts entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        const size_t length = strcspn(entry, "=");
        if (length == 0 || !entry[length])
            chm_fail(job, "`metadata` takes the form KEY=VALUE, not '%s'", entry);
        for (size_t k = 0; k < i; k++)
            if (strncmp(entries.items[k], entry, length + 1) == 0)
                chm_fail(job, "`metadata` gives '%.*s' twice; keep one", (int)length, entry);
    }
    return entries;
}

/* Marks the outputs that are fed back, and returns them as the blob records them. */
static chm_texts mark_fed_back(const chimera_builder *builder, chm_graph *graph)
{
    chm_texts states = {0};
    for (size_t i = 0; i < builder->fed_back_count; i++) {
        const chm_state_link *link = &builder->fed_back[i];
        for (size_t k = 0; k < graph->output_count; k++)
            graph->outputs[k].fed_back |= strcmp(graph->outputs[k].name, link->output) == 0;
        chm_append_text(graph->job, &states,
                        chm_text(graph->job, "%s=%s", link->output, link->input));
    }
    return states;
}

static void check_limits(chm_job *job, const chimera_compile_spec *spec, chm_precision precision)
{
    if (spec->weight_bits == 1 || spec->weight_bits > 8)
        chm_fail(job, "`weight_bits` takes 2 to 8, not %u", (unsigned)spec->weight_bits);
    if (spec->time_axis && !spec->chunk)
        chm_fail(job, "`time_axis` applies to a chunked graph; set `chunk`");
    if (!isfinite(spec->min_snr) || spec->min_snr < 0)
        chm_fail(job, "`min_snr` takes a positive number, not %g", spec->min_snr);
    if (spec->min_snr != 0 && (precision != CHM_PRECISION_AUTO || spec->sample_count == 0))
        chm_fail(job, "`min_snr` needs the precision auto, and `samples` to measure on");
}

chm_compile_options chm_options_of_spec(const chimera_builder *builder,
                                        const chimera_compile_spec *spec, chm_graph *graph)
{
    chm_job *job = graph->job;
    chm_compile_options options = {
        .precision = (chm_precision)choice(job, spec->precision, "auto int8 fx32"),
        .tune = (chm_tune)choice(job, spec->tune, chm_text(job, "host|%s", chm_target_names)),
        .min_snr = spec->min_snr,
        .max_arena = spec->max_arena,
        .max_blob = spec->max_blob,
        .weight_bits = spec->weight_bits,
        .no_names = spec->no_names != 0,
        .has_time_axis = spec->time_axis != NULL,
        .time_axis = spec->time_axis ? *spec->time_axis : 0,
        .metadata = checked_metadata(job, listed(spec->metadata)),
        .known_answer = (chm_answer_choice)choice(job, spec->known_answer, "auto yes no"),
        .labels = listed(spec->labels),
        .source = {.states = mark_fed_back(builder, graph),
                   .input_types = listed(spec->input_types),
                   .output_types = listed(spec->output_types),
                   .chunk = spec->chunk}};
    check_limits(job, spec, options.precision);
    if (spec->ranges_path)
        options.ranges = chm_read_ranges(job, spec->ranges_path);
    chm_apply_port_types(graph, &options.source);
    return options;
}
