/* Chooses which runs of a program's instructions become pipelines. */
#ifndef CHM_STRIPS_H
#define CHM_STRIPS_H

#include "lib/compiler/program/program.h"

/* Every way to run a part of a program in strips, with its price. */
typedef struct chm_menu chm_menu;

/* One choice for a whole program. */
typedef struct chm_schedule {
    const chm_menu *menu;
    const struct chm_option **ending; /* by instruction: the pipeline that ends there, or NULL */
    int64_t bytes;                    /* of data, as estimated */
    double work;
} chm_schedule;

/* Plans the program, to learn what its instructions need as they are. */
const chm_menu *chm_menu_of(chm_job *job, chm_program *program);

/* The least work that is estimated to fit a budget, or no `ending` if nothing does. If `wary`,
 * whole instructions are not counted on to overlap their inputs: the plan cannot always grant a
 * long run of that. */
chm_schedule chm_choose_strips(chm_job *job, const chm_menu *menu, int64_t budget, bool wary);

/* A new program, not yet planned. */
chm_program *chm_apply_strips(chm_job *job, const chm_schedule *schedule);

#endif
