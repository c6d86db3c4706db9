/* Apart from ops/all.c, so that firmware can name an op that it has not linked. */
#include "ops/all.h"

/* By op number. One text, since a table of pointers would take half as much flash again. */
/* clang-format off */
static const char op_names[] =
    "\0"                       /* 0 */
    "custom\0"                 /* 1 */
    "copy\0"                   /* 2 */
    "gather\0"                 /* 3 */
    "convert\0"                /* 4 */
    "table\0"                  /* 5 */
    "function\0"               /* 6 */
    "add\0"                    /* 7 */
    "binary\0"                 /* 8 */
    "reduce\0"                 /* 9 */
    "pool\0"                   /* 10 */
    "conv\0"                   /* 11 */
    "depthwise\0"              /* 12 */
    "wide_conv\0"              /* 13 */
    "matmul\0"                 /* 14 */
    "softmax\0"                /* 15 */
    "norm\0"                   /* 16 */
    "attention\0"              /* 17 */
    "recurrent\0"              /* 18 */
    "spectrum\0"               /* 19 */
    "tflite_binary\0"          /* 20 */
    "tflite_softmax\0"         /* 21 */
    "tflite_lstm\0"            /* 22 */
    "wide_attention\0"         /* 23 */
    "dense\0"                  /* 24 */
    "precise_attention\0"      /* 25 */
    "wide_masked_attention\0"  /* 26 */
    "gate\0"                   /* 27 */
    "asymmetric_conv\0"        /* 28 */
    "mixed_spectrum\0"         /* 29 */
    "top_k\0"                  /* 30 */
    "scatter\0"                /* 31 */
    "magnitude_spectrum\0"     /* 32 */
    "signal\0"                 /* 33 */
    "signal_fft\0"             /* 34 */
    "wide_signal_fft\0"        /* 35 */
    "\0"                       /* 36 */
    "wide_add\0"               /* 37 */
    "spline\0"                 /* 38 */
    "\0"                       /* 39 */
    "packed_conv\0"            /* 40 */
    "packed_wide_conv\0"       /* 41 */
    "packed_recurrent\0"       /* 42 */
    "\0"                       /* 43 */
    "loop\0"                   /* 44 */
    "strip\0"                  /* 45 */
    "lines\0"                  /* 46 */
    "clock\0"                  /* 47 */
    "history\0"                /* 48 */
    "latch\0"                  /* 49 */
    ;
/* clang-format on */

CHM_SELDOM const char *chm_op_name(uint32_t code)
{
    const char *name = op_names;
    for (; code && name < op_names + sizeof op_names - 1; name++)
        code -= !*name;
    return *name ? name : NULL;
}
