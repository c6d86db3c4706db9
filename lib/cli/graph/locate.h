#ifndef CHM_LOCATE_H
#define CHM_LOCATE_H

#include "lib/cli/command.h"

/* The path of a graph. A bare name that is no file stands for NAME.chm among the shipped graphs:
 * those in the build tree, or installed with the program. */
const char *chm_locate_graph(const chm_cli *cli, const char *name);

#endif
