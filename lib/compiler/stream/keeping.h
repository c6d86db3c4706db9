/* How much a sliding window keeps from run to run. */
#ifndef CHM_KEEPING_H
#define CHM_KEEPING_H

#include "lib/compiler/stream/sliding.h"

/* `thrift` is as for chm_chunked. False past the last. */
bool chm_choose_keeping(const chm_motions *m, int64_t chunk, size_t thrift, chm_keeping *keeping);

#endif
