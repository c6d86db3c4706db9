/* Memory in place of files and stdout, for a program that runs commands inside itself. */
#ifndef CHM_REDIRECT_H
#define CHM_REDIRECT_H

#include <stdio.h>

#include "lib/base/file.h"
#include "lib/base/names.h"

typedef struct chm_redirection {
    FILE *results;
    chm_names inputs; /* from a path to the chm_bytes that are read in its place */
    const char *output_path;
    FILE *output; /* is written in place of that path; NULL once it has been taken */
} chm_redirection;

/* For the calling thread; NULL for none. Returns the one before. */
chm_redirection *chm_redirect(chm_redirection *redirection);

/* Where a command's results go: stdout, unless they are redirected. */
FILE *chm_results(void);

/* NULL unless the path is redirected. */
const chm_bytes *chm_redirected_input(const char *path);

/* Likewise. The stream is given once, and the taker closes it. */
FILE *chm_take_redirected_output(const char *path);

#endif
