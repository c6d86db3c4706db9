/* Runs a planned program with no blob, so that the compiler can stop it, look inside, and carry on
 * from where another got to. It gives the blob's bits. */
#ifndef CHM_MACHINE_H
#define CHM_MACHINE_H

#include "lib/compiler/program/program.h"

typedef struct chm_machine {
    const chm_program *program;
    chm_backend backend;
    uint8_t *arena;
    uint8_t **ports;
    size_t position; /* how many instructions have run */
} chm_machine;

chm_machine *chm_machine_new(chm_job *job, const chm_program *program);

/* The bytes that one takes. */
size_t chm_machine_bytes(const chm_program *program);

/* Takes real values for each input, and goes back to the first instruction. State is kept. */
void chm_machine_start(chm_machine *machine, const double *const *inputs);

/* Takes up the run of `other`, if both programs agree as far as that has got. Otherwise returns
 * false, and the machine must be started. */
bool chm_machine_resume(chm_job *job, chm_machine *machine, const chm_machine *other);

void chm_machine_run_to(chm_machine *machine, size_t position);

/* The real values of a buffer that is live at the machine's position. */
void chm_machine_read(const chm_machine *machine, chm_buffer *buffer, float *values);

#endif
