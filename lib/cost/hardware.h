/* The figures of chimera_hardware, and the configurations that the model is calibrated on. */
#ifndef CHM_COST_HARDWARE_H
#define CHM_COST_HARDWARE_H

#include "chimera/cost.h"

#include <stdbool.h>

enum {
    CHM_HARDWARE_FIELDS = 11 /* after `size` */
};

const char *chm_field_name(size_t field);
uint64_t chm_field_value(const chimera_hardware *hardware, size_t field);

/* The name of a field that is out of range, or NULL. */
const char *chm_bad_figure(const chimera_hardware *hardware);

bool chm_is_calibrated(const chimera_hardware *hardware);

/* The OCM bandwidth that an array is taken to have: a word for each PE along a side. */
static inline uint64_t chm_usual_ocm_bandwidth(uint64_t rows, uint64_t columns)
{
    return 2 * (rows + columns);
}

#endif
