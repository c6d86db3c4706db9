/* Refuses a model whose run would take absurdly long, which a file of a hundred bytes can ask for.
 */
#ifndef CHM_WORK_H
#define CHM_WORK_H

#include "lib/compiler/ir/ir.h"

void chm_limit_work(const chm_graph *graph);

#endif
