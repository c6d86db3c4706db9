/* The parts of the HTML report. It has no script, and loads nothing. */
#ifndef CHM_COST_PAGE_H
#define CHM_COST_PAGE_H

#include "lib/cli/cost/study.h"

/* Ends with NULL. */
extern const char *const chm_page_style[];

/* Writes text so that it cannot be taken for markup. */
void chm_put_escaped(FILE *page, const char *text);

/* Each is an SVG element. */
void chm_draw_memory(chm_job *job, FILE *page, const chm_study *study);
void chm_draw_roofline(chm_job *job, FILE *page, const chm_study *study);

#endif
