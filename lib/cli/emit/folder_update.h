/* Brings a folder up to date with a set of files, and loses nothing of the user's. The folder's
 * emitted.txt has the hash and path of each file as it was written. */
#ifndef CHM_FOLDER_UPDATE_H
#define CHM_FOLDER_UPDATE_H

#include "lib/cli/command.h"
#include "lib/compiler/emit/draft.h"

/* Fails if a file that the user wrote or edited would have to be replaced or removed. */
void chm_check_folder_update(chm_job *job, const char *folder, chm_drafts files);

/* Checks likewise, removes the files of the last update that are no longer wanted, and writes
 * those that differ. An edited file stays, with a warning, if its original has not changed. */
void chm_update_folder(chm_cli *cli, const char *folder, chm_drafts files);

#endif
