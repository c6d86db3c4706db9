/* A folder of output_K.npy files, which grow by a sample at a time. */
#ifndef CHM_STACK_H
#define CHM_STACK_H

#include "lib/cli/command.h"
#include "lib/cli/graph/signature.h"

typedef struct chm_stack chm_stack;

chm_stack *chm_stack_open(chm_cli *cli, const char *folder, const chm_signature *signature);

/* Takes real values for each output. */
void chm_stack_add(chm_stack *stack, const double *const *outputs);

/* With no samples, leaves the folder's earlier files as they are. */
void chm_stack_commit(chm_stack *stack);

#endif
