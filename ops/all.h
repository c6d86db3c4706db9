/* The op table. Referring to it links every op. */
#ifndef CHM_ALL_H
#define CHM_ALL_H

#include "ops/core/op.h"

/* Ends with NULL. */
extern const chimera_op *const chm_all_ops[];

/* The op's symbol is chimera_op_<name>. NULL for an unknown code. */
const char *chm_op_name(uint32_t code);

#endif
