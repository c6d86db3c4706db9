/* Putting something before an imported model: a front end from another file, or PCM. */
#ifndef CHM_JOIN_H
#define CHM_JOIN_H

#include "lib/compiler/import.h"

/* One graph that runs `front` and then `model`. Both are used up. */
chm_graph *chm_join(chm_graph *front, chm_graph *model, const chm_source_options *options);

/* The rate of the PCM that a front end takes, or 0 if it takes none. Notes it if it is assumed. */
uint32_t chm_frontend_rate(chm_graph *front, const chm_source_options *options);

/* Has the graph's first input take int16 PCM. A quantised one may do so only if it is a front
 * end's, since a model's more likely takes features. */
void chm_make_audio(chm_graph *graph, uint32_t rate, bool frontend);

#endif
