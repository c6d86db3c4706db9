/* Standard input, which the command line calls "-". */
#ifndef CHM_PIPED_H
#define CHM_PIPED_H

#include "lib/io/pipe.h"

typedef struct chm_piped {
    chm_pipe_reader reader;
    bool read_again; /* so it must be held whole, even if it is WAV */
    chm_bytes whole; /* once it is held */
} chm_piped;

bool chm_is_piped(const char *path);
chm_piped *chm_piped_new(chm_job *job);

/* True if it is WAV to be read as it arrives. Otherwise `whole` now has it all. */
bool chm_piped_open(chm_piped *piped);

#endif
