#ifndef CHM_PATHS_H
#define CHM_PATHS_H

#include "lib/cli/command.h"
#include "lib/cli/graph/signature.h"

/* The files that a command line names for a graph's inputs. One input takes any number, with
 * folders expanded; several take one each, returned in the graph's order. */
chm_texts chm_input_paths(chm_cli *cli, const chm_signature *signature, chm_texts words);

#endif
