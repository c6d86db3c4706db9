/* Text files in the encodings that editors and spreadsheets save. */
#ifndef CHM_UNICODE_H
#define CHM_UNICODE_H

#include "lib/base/file.h"

/* UTF-16 and UTF-32 become UTF-8, a byte order mark is dropped, and the rest is left in place. */
chm_bytes chm_decode_text(chm_job *job, const void *bytes, size_t size);

/* Writes one to four bytes, and returns how many. */
size_t chm_put_utf8(uint32_t code, uint8_t *bytes);

/* The code point of a UTF-16 surrogate pair, or 0 if the two are not one. */
uint32_t chm_join_surrogates(uint32_t high, uint32_t low);

#endif
