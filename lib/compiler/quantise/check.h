/* Compares what has been chosen with the float reference, and says what came of it. */
#ifndef CHM_CHECK_H
#define CHM_CHECK_H

#include "lib/compiler/quantise/shrink.h"
#include "lib/compiler/quantise/source_check.h"
#include "lib/compiler/quantise/widen.h"

/* On every calibration sample. The trials then expect the source's outputs. */
chm_accuracy chm_measure_accuracy(const chm_shrinker *shrinker, chm_source_check *source);

/* On the trials, as things are. */
double chm_snr_on_trials(chm_trials *trials);

/* On the trials, each with the ranges that the other samples give. There must be others. */
double chm_snr_as_if_new(chm_trials *trials);

/* NULL if the accuracy is good enough; otherwise where it is lost, and what to do. */
const char *chm_diagnosis(chm_trials *trials, const chm_source_check *source,
                          const chm_accuracy *accuracy, const chm_compile_options *options);

/* Adds a line on the outcome, and one for each layer that was widened. */
void chm_report_widening(const chm_graph *graph, chm_node_list layers, const chm_widening *widening,
                         const chm_accuracy *accuracy, chm_texts *notes);

#endif
