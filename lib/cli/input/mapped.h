/* Reading a mapped file that another program may cut short at any moment. */
#ifndef CHM_MAPPED_H
#define CHM_MAPPED_H

#include "lib/base/file.h"

/* Runs `work`, which reads `file`, and fails if the file has shrunk by the time it ends. */
void chm_read_mapped(chm_job *job, const chm_file *file, void (*work)(chm_job *, void *),
                     void *argument);

#endif
