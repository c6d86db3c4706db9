/* The true class of each sample, from a file. */
#ifndef CHM_TRUTH_H
#define CHM_TRUTH_H

#include "lib/cli/input/feed.h"

typedef struct chm_truth chm_truth;

/* CSV rows of `file,label`, or of a label alone for each sample in turn; or an .npy file of class
 * numbers. A header may put the columns `file`, `label` and `index` anywhere. A label is one of
 * `labels` or a number below `classes`. */
chm_truth *chm_read_truth(chm_job *job, const char *path, chm_texts labels, size_t classes);

/* The class of the next sample, or -1 if the file has none. */
long chm_truth_of(chm_truth *truth, const chm_sample *sample);

/* Fails if rows that go by order do not match the samples in number, or if no row named one. */
void chm_check_truth_used(const chm_truth *truth);

#endif
