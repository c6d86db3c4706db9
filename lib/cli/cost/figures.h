/* The hardware flags: reading their values, and showing them again. */
#ifndef CHM_COST_FIGURES_H
#define CHM_COST_FIGURES_H

#include "chimera/cost.h"
#include "lib/cli/command.h"

enum {
    CHM_FIGURES = 11
};

extern const chm_flag chm_hardware_flags[CHM_FIGURES + 1];

/* What was typed for each of those flags, or NULL. */
typedef struct chm_figures {
    const char *texts[CHM_FIGURES];
} chm_figures;

chm_figures chm_figures_of(const chm_cli *cli);

/* A figure that cannot be read is a wrong call. */
chimera_hardware chm_hardware_of(chm_cli *cli, const chm_figures *figures);

/* Such as "4 MB" or "0.5 kB", in the powers of 1024 that the flags use. */
const char *chm_size_text(chm_job *job, double bytes);

const char *chm_array_text(chm_job *job, const chimera_hardware *hardware);
const char *chm_memory_text(chm_job *job, const chimera_hardware *hardware);
const char *chm_external_text(chm_job *job, const chimera_hardware *hardware);

#endif
