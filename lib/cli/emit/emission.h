/* What `compile` writes for firmware: --emit-c and --emit-library. */
#ifndef CHM_EMISSION_H
#define CHM_EMISSION_H

#include "lib/cli/command.h"
#include "lib/compiler/emit/c_source.h"
#include "lib/io/output.h"

extern const chm_flag chm_emit_flags[];

bool chm_emits(const chm_cli *cli);

typedef struct chm_emission {
    chm_c_graph graph;
    size_t spare_arena;
    chm_output *header; /* both NULL without --emit-c; the caller commits them */
    chm_output *source;
    chm_drafts library;
} chm_emission;

/* Before the work starts, so that a wrong flag or a bad path fails at once. */
chm_emission chm_emission_open(chm_cli *cli);

/* A wrong call if it would replace one of the job's inputs so far. */
void chm_emission_spare_inputs(chm_cli *cli, const chm_emission *emission);

/* Writes to `header` and `source`, and fails if the library could not be put in its folder. */
void chm_emission_prepare(chm_cli *cli, chm_emission *emission, const chm_header *blob);

/* Writes the library, and says so in `notes`. */
void chm_emission_finish(chm_cli *cli, const chm_emission *emission, chm_texts *notes);

#endif
