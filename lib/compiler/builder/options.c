/* The compiler's options, from those set by name and a chimera_compile_spec. */
#include "lib/base/option_values.h"
#include "lib/compiler/builder/builder.h"
#include "lib/compiler/ranges_file.h"

#include <string.h>

/* ---- By name. Each reader gives the default for a NULL value. ---- */

static void need_value(chm_job *job, chm_option_text option, bool sound, const char *form)
{
    if (option.value && !sound)
        chm_fail(job, "%s takes %s, not '%s'", option.name, form, option.value);
}

static size_t place_of(chm_job *job, chm_option_text option, const char *choices)
{
    const int place = option.value ? chm_word_index(option.value, choices) : 0;
    need_value(job, option, place >= 0, choices);
    return (size_t)place;
}

static size_t count_of(chm_job *job, chm_option_text option, size_t lowest, size_t highest)
{
    const size_t count = option.value ? chm_count_in(option.value, highest) : 0;
    need_value(job, option, count >= lowest, chm_text(job, "%zu to %zu", lowest, highest));
    return count;
}

static double number_of(chm_job *job, chm_option_text option)
{
    const double number = option.value ? chm_number_in(option.value) : 0;
    need_value(job, option, number > 0, "a positive number");
    return number;
}

static size_t bytes_of(chm_job *job, chm_option_text option)
{
    const size_t bytes = option.value ? chm_bytes_in(option.value) : 0;
    need_value(job, option, bytes > 0, "a positive size, such as 18000 or 256kB");
    return bytes;
}

static bool switch_of(chm_job *job, chm_option_text option)
{
    need_value(job, option, option.value && !*option.value, "an empty text");
    return option.value != NULL;
}

static void add_or_clear(chm_job *job, chm_option_text option, chm_texts *list)
{
    if (option.value)
        chm_append_text(job, list, option.value);
    else
        *list = (chm_texts){0};
}

static bool is_option(chm_option_text option, const char *name)
{
    return strcmp(option.name, name) == 0;
}

void chm_describe_option(chimera_builder *builder, const void *given)
{
    chm_job *job = builder->job;
    chm_compile_options *set = &builder->options;
    chm_option_text option = *(const chm_option_text *)given;
    option.name = option.name ? option.name : "";
    option.value = option.value ? chm_text(job, "%s", option.value) : NULL;
    if (is_option(option, "--min-snr")) {
        set->min_snr = number_of(job, option);
    } else if (is_option(option, "--weight-bits")) {
        set->weight_bits = (uint32_t)count_of(job, option, 2, 8);
    } else if (is_option(option, "--max-blob")) {
        set->max_blob = bytes_of(job, option);
    } else if (is_option(option, "--max-arena")) {
        set->max_arena = bytes_of(job, option);
    } else if (is_option(option, "--chunk")) {
        set->source.chunk = count_of(job, option, 1, CHM_MAX_TENSOR_ELEMENTS);
    } else if (is_option(option, "--time-axis")) {
        set->time_axis = place_of(job, option, "0|1|2|3|4|5|6|7");
        set->has_time_axis = option.value != NULL;
    } else if (is_option(option, "--known-answer")) {
        set->known_answer = (chm_answer_choice)place_of(job, option, "auto|yes|no");
    } else if (is_option(option, "--input-type")) {
        add_or_clear(job, option, &set->source.input_types);
    } else if (is_option(option, "--output-type")) {
        add_or_clear(job, option, &set->source.output_types);
    } else if (is_option(option, "--metadata")) {
        add_or_clear(job, option, &set->metadata);
    } else if (is_option(option, "--no-names")) {
        set->no_names = switch_of(job, option);
    } else if (is_option(option, "--signature")) {
        builder->signature = option.value;
    } else {
        chm_fail(job, "the builder has no option '%s'; chimera/builder.h lists those that it has",
                 option.name);
    }
}

/* ---- From a spec ---- */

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

static void check_together(chm_job *job, const chm_compile_options *options, size_t sample_count)
{
    const char *fault = chm_metadata_fault(job, options->metadata);
    if (fault)
        chm_fail(job, "%s", fault);
    if (options->has_time_axis && !options->source.chunk)
        chm_fail(job, "--time-axis applies to a chunked graph; set --chunk");
    if (options->min_snr != 0 && (options->precision != CHM_PRECISION_AUTO || sample_count == 0))
        chm_fail(job, "--min-snr needs the precision auto, and `samples` to measure on");
}

chm_compile_options chm_options_of_spec(const chimera_builder *builder,
                                        const chimera_compile_spec *spec, chm_graph *graph)
{
    chm_job *job = graph->job;
    chm_compile_options options = builder->options;
    options.precision = (chm_precision)choice(job, spec->precision, "auto int8 fx32");
    options.tune = (chm_tune)choice(job, spec->tune, chm_text(job, "host|%s", chm_target_names));
    options.labels = listed(spec->labels);
    options.source.states = mark_fed_back(builder, graph);
    check_together(job, &options, spec->sample_count);
    if (spec->ranges_path)
        options.ranges = chm_read_ranges(job, spec->ranges_path);
    chm_apply_port_types(graph, &options.source);
    return options;
}
