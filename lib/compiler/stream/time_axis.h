/* Which axis of which input is time. */
#ifndef CHM_TIME_AXIS_H
#define CHM_TIME_AXIS_H

#include "lib/compiler/compile.h"
#include "lib/compiler/stream/motion.h"

/* The axis that the options name, or else the likeliest. Fails if there is none, or a tie. */
chm_signal_axis chm_find_signal(const chm_graph *graph, const chm_compile_options *options);

/* Whether the user might have meant another axis than the likeliest, `signal`. */
bool chm_is_doubtful_axis(const chm_graph *graph, chm_signal_axis signal);

#endif
