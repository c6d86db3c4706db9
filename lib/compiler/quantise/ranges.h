/* Where tensors' ranges come from: a file, calibration, or analysis. */
#ifndef CHM_RANGES_H
#define CHM_RANGES_H

#include "lib/compiler/compile.h"

/* Gives each tensor the range listed under its name. */
void chm_assign_ranges(chm_graph *graph, const chm_ranges *ranges);

/* Lists the range of each input, state and computed tensor that has one, replacing any that is
 * listed under its name. `ranges` starts empty. */
void chm_collect_ranges(const chm_graph *graph, chm_ranges *ranges);

/* Gives every tensor that lacks a range one that provably holds its values, from quantisations and
 * from its inputs' ranges. Fails, saying what to bring, where there is none worth having. */
void chm_infer_ranges(chm_graph *graph);

/* The same for one output of a node whose inputs have ranges; false if it has no bound. */
bool chm_interval_of(const chm_node *node, size_t output, chm_range *range);

/* Gives a calibrated tensor a range that holds its own, as if the samples had shown it. */
void chm_widen_range(chm_tensor *tensor, chm_range range);

/* Each tensor's range, and an observer of the reference that widens those to what it sees. */
chm_range *chm_ranges_by_id(chm_job *job, const chm_graph *graph);
void chm_add_to_ranges(void *ranges, const chm_tensor *seen, double *values);

/* Of a mask input: its last dimension that is over 1. */
size_t chm_sequence_length(const chm_tensor *mask);

/* Whether a node picks the largest or least of values that a mask may hide. */
bool chm_is_masked_extreme(const chm_node *node);

/* After calibration, these widen the ranges that the samples never exercised: first by what
 * stronger samples and shorter sequences give, and then by interval analysis. */
void chm_exercise_products(chm_graph *graph, const chm_samples *samples);
void chm_exercise_masks(chm_graph *graph, const chm_samples *samples);
void chm_widen_unexercised(chm_graph *graph);

/* If all of a tensor's readers only quantise it: the range beyond which they saturate. */
bool chm_quantised_range(const chm_tensor *tensor, chm_range *range);

/* Runs the float reference on the calibration samples, and gives each tensor the range seen and its
 * statistics. Fills in `trials`, unless that is NULL. */
struct chm_trials;
void chm_calibrate(chm_graph *graph, const chm_compile_options *options, struct chm_trials *trials);

/* Gives every tensor that lacks a range an arbitrary one. */
void chm_invent_ranges(chm_graph *graph);

#endif
