/* --precision auto: widens the layers that give most accuracy for their time, until the aim is met.
 */
#ifndef CHM_WIDEN_H
#define CHM_WIDEN_H

#include "lib/compiler/quantise/quantise.h"
#include "lib/compiler/quantise/trial.h"

typedef enum chm_ending {
    CHM_AIM_MET,
    CHM_CLASSES_AGREE, /* which is enough */
    CHM_REST_IS_DEAR,
    CHM_NO_BETTER
} chm_ending;

/* SNRs are in dB. */
typedef struct chm_widening {
    double aim;
    double int8_snr;
    chm_ending ending;
    double slowdown; /* the estimated time over that of int8 */
    /* With CHM_REST_IS_DEAR: what more widening gives, and its time over this one's. */
    double rest_snr;
    double rest_slowdown;
} chm_widening;

chm_widening chm_widen_to_aim(chm_trials *trials, chm_node_list layers,
                              const chm_compile_options *options);

#endif
