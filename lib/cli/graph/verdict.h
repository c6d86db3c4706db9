/* From a graph's outputs to a class. */
#ifndef CHM_VERDICT_H
#define CHM_VERDICT_H

#include "lib/cli/graph/signature.h"

/* The first output with a score for each label, or with one score for two labels. With no labels,
 * the first output if it is one row of real values. -1 if there is none. */
int chm_deciding_output(const chm_signature *signature);

/* Replaces the labels, if any are given. Fails if no output suits them. */
void chm_relabel(chm_job *job, chm_signature *signature, chm_texts labels);

/* The index of the highest score, the first among equals; for one score, whether it reaches 0.5. */
size_t chm_class_of(const double *scores, size_t count);

/* The label, or the index as text. */
const char *chm_class_name(chm_job *job, const chm_signature *signature, size_t index);

/* The width of the longest such name. */
int chm_class_width(const chm_signature *signature);

#endif
