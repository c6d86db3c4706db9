/* The formats of the ports that --input-type and --output-type name. */
#ifndef CHM_PORTS_H
#define CHM_PORTS_H

#include "lib/compiler/compile.h"

/* Once ranges are known: chooses the scales that are open, and warns of those that clip. */
void chm_settle_ports(chm_graph *graph, const chm_compile_options *options, chm_texts *warnings);

/* After formats are assigned: the stored values of such a port that are not saturated. */
chm_range chm_unsaturated(const chm_port *port, bool input);

#endif
