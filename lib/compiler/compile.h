/* From a graph to a blob. */
#ifndef CHM_COMPILE_H
#define CHM_COMPILE_H

#include "lib/compiler/import.h"
#include "lib/compiler/target.h"

typedef enum chm_precision {
    CHM_PRECISION_AUTO,
    CHM_PRECISION_INT8,
    CHM_PRECISION_FX32
} chm_precision;

/* Calibration data. `read` fills one array of real values for each graph input. It is called with
 * rising indices, in several passes. */
typedef struct chm_samples {
    size_t count;
    void (*read)(void *context, size_t index, double *const *inputs);
    void *context;
} chm_samples;

typedef struct chm_named_range {
    const char *name;
    chm_range range;
} chm_named_range;

typedef struct chm_ranges {
    chm_named_range *items;
    size_t count;
} chm_ranges;

typedef enum chm_answer_choice {
    CHM_ANSWER_AUTO, /* unless the graph is large */
    CHM_ANSWER_YES,
    CHM_ANSWER_NO
} chm_answer_choice;

/* All zeros is the default. */
typedef struct chm_compile_options {
    chm_samples calibration;
    chm_ranges ranges;
    chm_precision precision;
    double min_snr;   /* in dB, the aim of CHM_PRECISION_AUTO; 0 for the default */
    bool shapes_only; /* invent ranges: the blob is good for the cost model and nothing else */
    bool save_ranges;
    bool no_fuse;
    bool no_prune;
    chm_tune tune;
    size_t max_arena;     /* 0 for no limit */
    size_t max_blob;      /* likewise */
    uint32_t weight_bits; /* 2 to 8; 0 leaves it open */
    bool no_names;
    bool has_time_axis;
    size_t time_axis; /* of a chunked graph's input; otherwise it is found */
    chm_texts labels;
    chm_texts metadata; /* the user's own, each as KEY=VALUE */
    chm_answer_choice known_answer;
    chm_source_options source; /* recorded in the blob */
    void (*progress)(void *context, const char *stage, size_t done, size_t total);
    void *progress_context;
} chm_compile_options;

static inline void chm_tell_progress(const chm_compile_options *options, const char *stage,
                                     size_t done, size_t total)
{
    if (options->progress)
        options->progress(options->progress_context, stage, done, total);
}

/* The blob's SNR against the float reference, in dB, in the output where it is least. */
typedef struct chm_accuracy {
    size_t samples; /* 0 if there were none to measure on */
    double snr;
    size_t held_out; /* those of them that gave no range and ranked no remedy */
    double held_out_snr;
    bool softmax; /* gives an output */
    double logit_snr;
    double least; /* of the three */
} chm_accuracy;

typedef struct chm_compiled {
    const void *blob; /* owned by the graph's job */
    size_t blob_size;
    size_t arena_size;
    const chm_graph *graph; /* as lowered: its tensors have their ranges and formats */
    chm_ranges ranges;      /* with `save_ranges`: as measured or given, without headroom */
    chm_texts notes;        /* what the user should know, such as the layers that were widened */
    chm_accuracy accuracy;
    chm_texts warnings; /* that it is unfaithful */
} chm_compiled;

/* Leaves `source` as it is. */
chm_compiled chm_compile(const chm_graph *source, const chm_compile_options *options);

/* The copy of `graph` that chm_compile quantises: folded, fused and pruned, but still in real
 * numbers. A blob's tensors have the names and layouts of its tensors. */
chm_graph *chm_optimised(const chm_graph *graph, const chm_compile_options *options);

/* The source options, `no_fuse` and `no_prune` that a verified blob was compiled with. */
chm_compile_options chm_recorded_options(chm_job *job, const void *blob);

#endif
