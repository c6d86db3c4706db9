/* --chunk: from a graph that takes a window to one that takes a signal, some steps in each run. It
 * works on a graph whose formats are settled, and changes no arithmetic. */
#ifndef CHM_CHUNK_H
#define CHM_CHUNK_H

#include "lib/compiler/compile.h"

/* Fails unless the options' chunk and time axis suit the graph. It needs no formats. */
void chm_check_chunk(const chm_graph *graph, const chm_compile_options *options);

/* A `thrift` of 0 gives the graph that weighs work against memory. Each higher one keeps less and
 * computes more, and past the last it gives NULL. */
chm_graph *chm_chunked(const chm_graph *graph, const chm_compile_options *options, size_t thrift);

/* Appends what the user should know of such a graph. */
void chm_account_for_chunks(const chm_graph *chunked, const chm_compile_options *options,
                            chm_texts *notes);

#endif
