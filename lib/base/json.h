/* Writes JSON to a stream as it goes. Errors are the stream's to report. */
#ifndef CHM_JSON_H
#define CHM_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Set `stream` and zero the rest. */
typedef struct chm_json {
    FILE *stream;
    int depth;
    int one_line_from; /* the depth from which members share a line, or 0 */
    bool has_members;
    bool line_ended;
} chm_json;

/* In all calls, `key` names the member of an object; it is NULL in an array and at the top. */

/* `bracket` is '{' or '['. The first gives each member a line; the second keeps all on one. */
void chm_json_open(chm_json *json, const char *key, char bracket);
void chm_json_open_line(chm_json *json, const char *key, char bracket);
void chm_json_close(chm_json *json, char bracket);

/* Ends the line of the latest member now, for a reader that waits for whole lines. The comma then
 * starts the next. */
void chm_json_end_line(chm_json *json);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void chm_json_text(chm_json *json, const char *key, const char *text);

/* Ten digits, which tell any two 32-bit values apart. NaN and infinities give null. */
void chm_json_number(chm_json *json, const char *key, double value);

/* As many digits as it takes to read back the same double. */
void chm_json_exact(chm_json *json, const char *key, double value);
void chm_json_count(chm_json *json, const char *key, uint64_t count);
void chm_json_truth(chm_json *json, const char *key, bool truth);

#endif
