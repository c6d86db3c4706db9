/* Remembers what nodes were lowered to, so that a search which lowers a graph again and again packs
 * weights and fits functions only for the nodes that it has changed. */
#ifndef CHM_LOWER_CACHE_H
#define CHM_LOWER_CACHE_H

#include "lib/compiler/lower/lower.h"

/* For copies of `graph`, whose constants must not change. A program made through the cache borrows
 * from it, and lasts until the next is made, unless it is the pinned one. */
chm_lowering_cache *chm_lowering_cache_new(chm_job *job, const chm_graph *graph);

/* Has the latest program last until another is pinned. */
void chm_pin_latest_program(chm_lowering_cache *cache);

/* For lower.c. */
void chm_start_cached_program(chm_lowering_cache *cache, const chm_program *program);
void chm_lower_through_cache(chm_lowering_cache *cache, chm_program *program,
                             chm_lowering *lowering);

#endif
