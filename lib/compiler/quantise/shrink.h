/* --weight-bits and --max-blob: how many bits each layer's weights get. */
#ifndef CHM_SHRINK_H
#define CHM_SHRINK_H

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/trial.h"

enum {
    CHM_WEIGHT_WIDTHS = 9
};

/* A layer whose weights can be packed. The arrays are by bits. */
typedef struct chm_packable {
    chm_node *node;
    size_t weights;
    uint32_t source_bits;
    uint32_t most_bits;
    const struct chm_filters *filters[CHM_WEIGHT_WIDTHS]; /* those made so far */
    double harm[CHM_WEIGHT_WIDTHS];                       /* noise that it adds to the results */
    uint32_t bits;                                        /* while choosing */
    const struct chm_filters *other_filters;              /* of the rounding that is not in use */
} chm_packable;

typedef struct chm_shrinker {
    chm_graph *graph;
    chm_trials *trials; /* NULL without calibration */
    chm_node_list widenable;
    const chm_compile_options *options;
    chm_packable *layers;
    size_t count;
    bool probed;
    double unpacked_snr;       /* in dB, before any layer was packed */
    const double **other_data; /* by tensor: that rounding's biases, or NULL if there is only one */
} chm_shrinker;

static inline bool chm_shrinks_weights(const chm_compile_options *options)
{
    return options->max_blob || (options->weight_bits && options->weight_bits < 8);
}

/* Before calibration: finds the layers, and has it gather what their rounding needs. */
chm_shrinker chm_prepare_shrinking(chm_graph *graph, chm_trials *trials,
                                   const chm_compile_options *options);

/* Once they have their int8 weights: gives them the bits of --weight-bits, if there is one. */
void chm_start_shrinking(chm_shrinker *s, chm_node_list widenable);

/* Sets a layer's weights, and rounds them if that is not done yet. */
void chm_set_weight_bits(const chm_shrinker *s, chm_packable *layer, uint32_t bits);

/* Whether any layer now has fewer bits than it came with. */
bool chm_took_bits(const chm_shrinker *s);

/* If so, takes the mean error that this leaves in the first `count` trials' results out of the last
 * layers' biases. */
void chm_correct_drift(const chm_shrinker *s, size_t count);

/* When no width will change again: lets the samples that were held out have a say in rounding. */
void chm_round_again(chm_shrinker *s);

/* Goes from that rounding to the one that never saw them, or back. */
void chm_swap_roundings(const chm_shrinker *s);

/* Whether the blob meets --max-blob as things are, whichever processor it is tuned for. */
bool chm_blob_fits(const chm_shrinker *s);

/* Takes bits from the layers where that harms least, until it does or there are none left.
 * Returns whether it does. */
bool chm_fit_blob(chm_shrinker *s);

/* The blob of a planned program, trimmed if it must be. Fails if it is over --max-blob. */
const chm_header *chm_write_within_limit(const chm_program *program,
                                         const chm_compile_options *options, chm_texts *notes);

/* Fills in each layer's `harm`, by measuring it at `bits` and at one more. */
void chm_measure_harm(chm_shrinker *s, uint32_t bits);

/* Whether packed weights make so much of the noise that wider activations would gain little. */
bool chm_widening_is_wasted(const chm_shrinker *s);

/* One sample alone would tell mostly of its own luck. */
static inline bool chm_judges_on_held_out(const chm_trials *trials)
{
    return trials->count - trials->choosing >= 2;
}

/* In dB, with all that can be widened at `bits`. On those samples, or else on all. */
double chm_snr_with_activations(const chm_shrinker *s, int bits);

/* Says what was chosen and lost, if anything is packed. */
void chm_report_shrinking(const chm_shrinker *s, chm_texts *notes);

#endif
