/* All that `chimera cost` works out, and the reports that show it. */
#ifndef CHM_COST_STUDY_H
#define CHM_COST_STUDY_H

#include <stdio.h>

#include "lib/cli/cost/figures.h"
#include "lib/runtime/blob.h"

enum {
    CHM_CATEGORIES = 5
};

typedef struct chm_category {
    const char *name;
    const char *meaning;
    size_t offset; /* in chimera_cost */
} chm_category;

extern const chm_category chm_categories[CHM_CATEGORIES];
uint64_t chm_cycles_in(const chimera_cost *cost, size_t category);

/* One configuration. */
typedef struct chm_point {
    chm_figures figures;
    chimera_hardware hardware;
    chimera_cost cost;
    const char *failure; /* why it has no cost, or NULL */
} chm_point;

typedef struct chm_sweep {
    size_t figures[CHM_FIGURES]; /* those that vary, slowest first */
    size_t figure_count;
    chm_point *points;
    size_t count;
} chm_sweep;

typedef struct chm_study {
    const char *path;
    const chm_header *blob;
    bool from_shapes;
    chm_point base;
    chimera_cost *nodes;
    chm_sweep sweep;

    uint64_t convolution_macs; /* of the source's */
    uint64_t removed_macs;     /* by the compiler, on balance; so this or the next is 0 */
    uint64_t added_macs;
} chm_study;

/* Every combination of the values of --sweep, with the other figures as in `base`. */
chm_sweep chm_sweep_of(chm_cli *cli, const chm_figures *base);

/* Fills in the costs of a study that has its blob and its hardware. */
void chm_complete_study(chm_job *job, chm_study *study);

/* Its cycles. */
uint64_t chm_slowest_node(const chm_study *study);

/* Such as "macs-per-pe", and its value at a point. */
const char *chm_swept_name(const chm_sweep *sweep, size_t column);
const char *chm_swept_value(const chm_sweep *sweep, const chm_point *point, size_t column);

/* ---- Wording that the reports share ---- */

const char *chm_basis_text(const chimera_cost *cost);
const char *chm_macs_text(chm_job *job, const chm_study *study);
const char *chm_spill_text(chm_job *job, const chimera_cost *cost);
const char *chm_rate_text(chm_job *job, const chm_point *point);
const char *chm_utilisation_text(chm_job *job, const chimera_cost *cost);

double chm_runs_per_second(const chm_point *point);
double chm_fraction(uint64_t part, uint64_t whole);

/* ---- Reports ---- */

void chm_print_cost(chm_job *job, const chm_study *study);
void chm_print_cost_csv(const chm_study *study);
void chm_print_cost_json(const chm_study *study);
void chm_write_cost_page(chm_job *job, FILE *page, const chm_study *study);

#endif
