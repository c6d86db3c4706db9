/* The values of options, as the command line and the builder take them. */
#ifndef CHM_OPTION_VALUES_H
#define CHM_OPTION_VALUES_H

#include "lib/base/texts.h"

/* The next three give 0 for a text that is not such a value. */

/* A whole number from 1 to `highest`. */
size_t chm_count_in(const char *text, size_t highest);

/* A positive number, which may be written as a fraction. */
double chm_number_in(const char *text);

/* Bytes, or kB, MB or GB (also KiB, MiB, GiB) in powers of 1024. */
size_t chm_bytes_in(const char *text);

/* The number that such a size spells, whatever its range; 0 if its unit is unknown. */
double chm_read_size(const char *text);

/* What is wrong with the values of --metadata, or NULL. */
const char *chm_metadata_fault(chm_job *job, chm_texts entries);

#endif
