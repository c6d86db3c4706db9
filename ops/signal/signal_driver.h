/* The stages of SIGNAL, each for one row. */
#ifndef CHM_SIGNAL_DRIVER_H
#define CHM_SIGNAL_DRIVER_H

#include "ops/signal/signal.h"

/* `row` has the row's part of each operand. */
typedef void chm_signal_rule(const chm_signal_params *p, void *const *row);

chm_signal_rule chm_signal_window, chm_signal_auto_scale, chm_signal_energy, chm_signal_filter_bank,
    chm_signal_square_root, chm_signal_subtraction, chm_signal_gain_control, chm_signal_log;

#endif
