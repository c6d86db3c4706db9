/* Compares what has been chosen with the float reference, and says what came of it. */
#ifndef CHM_CHECK_H
#define CHM_CHECK_H

#include "lib/compiler/quantise/widen.h"

/* On every calibration sample. */
chm_accuracy chm_measure_accuracy(chm_trials *trials, const chm_compile_options *options);

/* NULL if the accuracy is good enough; otherwise where it is lost, and what to do. */
const char *chm_diagnosis(chm_trials *trials, const chm_accuracy *accuracy,
                          const chm_compile_options *options);

/* Adds a line on the outcome, and one for each layer that was widened. */
void chm_report_widening(const chm_graph *graph, chm_node_list layers, const chm_widening *widening,
                         const chm_accuracy *accuracy, chm_texts *notes);

#endif
