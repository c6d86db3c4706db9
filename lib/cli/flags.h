/* Flags that several commands share, and their values. */
#ifndef CHM_FLAGS_H
#define CHM_FLAGS_H

#include "lib/cli/command.h"

/* --shape, --set, --state, --output, --audio, --frontend, --frame-step and --signature. */
extern const chm_flag chm_source_flags[];
chm_source_options chm_source_options_of(chm_cli *cli);

/* --labels. */
extern const chm_flag chm_label_flags[];
chm_texts chm_labels_of(chm_cli *cli);

/* --hop, --scale and --columns, which chm_feed_open reads. */
extern const chm_flag chm_input_flags[];
chm_texts chm_columns_of(chm_cli *cli);

/* --backend and --threads, which chm_model_load reads. */
extern const chm_flag chm_runtime_flags[];

extern const chm_flag chm_stream_flags[];
extern const chm_flag chm_json_flags[];

/* A wrong call if one of `flags` was given. The message is its name and then `reason`. */
void chm_refuse_flags(chm_cli *cli, const chm_flag *flags, const char *reason);

/* A wrong call if `path`, which `flag` writes, is one of the job's inputs so far. */
void chm_refuse_overwrite(chm_cli *cli, const char *flag, const char *path);

#endif
