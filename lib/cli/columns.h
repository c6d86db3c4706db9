/* Tables and figures for people to read. */
#ifndef CHM_COLUMNS_H
#define CHM_COLUMNS_H

#include "lib/compiler/import.h"

/* `rows` have a tab between cells. `alignment` has an 'l' or 'r' for each column. */
void chm_print_columns(chm_job *job, const char *alignment, const chm_texts *rows);

/* A share, from 0 to 1, of `width` marks. */
const char *chm_bar(chm_job *job, double share, size_t width);

/* Such as "1,234,567". */
const char *chm_grouped(chm_job *job, uint64_t count);

/* Such as "262144 bytes (256.0 KiB)": not grouped, as such sizes get copied into programs. */
const char *chm_bytes_text(chm_job *job, uint64_t bytes);

/* Such as "1 sample" or "2 samples". */
const char *chm_counted(chm_job *job, uint64_t count, const char *noun);

/* A long name loses its middle, so that a row of a table fits a line. */
const char *chm_shortened(chm_job *job, const char *name);

/* Such as "FixedPoint32<30>" or "int8, scale 0.5, zero -128". */
const char *chm_format_text(chm_job *job, chm_format format);

/* Such as "int8" or "fx32". */
const char *chm_type_name(chimera_type type);

#endif
