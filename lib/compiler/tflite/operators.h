/* The TFLite operators that we import. */
#ifndef CHM_TFL_OPERATORS_H
#define CHM_TFL_OPERATORS_H

#include "lib/compiler/tflite/importer.h"

/* What an operator does when its output is quantised. */
typedef enum chm_tfl_quantised {
    CHM_TFL_REFUSED,
    CHM_TFL_COMPUTED,
    CHM_TFL_MOVED /* stored values pass through, whatever the scales say */
} chm_tfl_quantised;

enum {
    CHM_TFL_NEWER_OPTIONS = 256 /* added to the numbers of the schema's second union of options */
};

typedef struct chm_tfl_operator {
    const char *name;
    chm_tfl_converter *convert;
    chm_tfl_quantised quantised;
    int options; /* the schema's number for the type of the options that it reads, or 0 */
    int variant;
    const char *limits; /* for the manual, or NULL */
} chm_tfl_operator;

/* In order of name. */
extern const chm_tfl_operator chm_tfl_operators[];
extern const size_t chm_tfl_operator_count;

/* The schema's name for an OperatorCode. */
const char *chm_tfl_operator_name(chm_flat_table code);

/* Whether an operator of this name is one of TFLite Micro's Signal library. */
bool chm_tfl_is_signal(const char *name);

/* For chm_tfl_op. */
int chm_tfl_unsigned_bits(const chm_tfl_operator *row);

/* NULL if it is not supported. */
const chm_tfl_operator *chm_tfl_find_operator(const char *name);

#endif
