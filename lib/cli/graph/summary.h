/* The main facts about a verified blob. */
#ifndef CHM_SUMMARY_H
#define CHM_SUMMARY_H

#include "lib/base/job.h"
#include "lib/runtime/blob.h"

uint64_t chm_executed_macs(const chm_header *blob);

/* The nodes that would run on fallback kernels on this machine. */
uint32_t chm_fallback_count(const chm_header *blob);

/* Prints its ports, labels and sizes. */
void chm_print_summary(chm_job *job, const char *path, const chm_header *blob);

#endif
