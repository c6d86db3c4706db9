/* Estimates what one run of a blob costs on an array of processing elements (PEs). Nothing is run
 * or allocated, and custom ops need no kernel. docs/cost-model.md has the formulas and their
 * limits.
 *
 *     chimera_hardware hardware = {.size = sizeof hardware};
 *     chimera_cost cost = {.size = sizeof cost};
 *     chimera_target("QC-N", &hardware);
 *     chimera_estimate_size(blob, blob_size, &size);
 *     chimera_estimate(blob, blob_size, workspace, size, &hardware, NULL, &cost);
 *
 * The calls are kept for good. The figures may change when a release improves the model. */
#ifndef CHIMERA_COST_H
#define CHIMERA_COST_H

#include "chimera.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every figure is from 1 to this. */
#define CHIMERA_HARDWARE_MAX UINT64_C(1000000000000000)

typedef struct chimera_hardware {
    size_t size;         /* sizeof(chimera_hardware) */
    uint64_t array_rows; /* of PEs, in one core */
    uint64_t array_columns;
    uint64_t cores; /* they share the OCM and the external memory */
    uint64_t macs_per_pe;
    uint64_t clock_hz;
    uint64_t lrm_bytes;           /* the local memory of one PE */
    uint64_t ocm_bytes;           /* the on-chip memory */
    uint64_t ocm_bytes_per_cycle; /* to or from one core */
    uint64_t read_bytes_per_second;
    uint64_t write_bytes_per_second;
    uint64_t axi_bits; /* the width of the port to external memory, each way */
} chimera_hardware;

/* Fills in "QC-N", "QC-P" or "QC-U". Set `size` first. */
CHIMERA_API chimera_status chimera_target(const char *name, chimera_hardware *hardware);

/* Of a run, or of one node. */
typedef struct chimera_cost {
    size_t size;            /* sizeof(chimera_cost) */
    uint64_t total;         /* cycles: the sum of the next five */
    uint64_t compute;       /* ALU instructions */
    uint64_t data_array;    /* moves inside the array */
    uint64_t mac;           /* multiply-accumulate instructions */
    uint64_t data_ocm;      /* waits for the OCM */
    uint64_t data_external; /* waits for external memory that other work does not hide */
    uint64_t loaded_bytes;  /* from external memory */
    uint64_t stored_bytes;
    uint64_t spilled_bytes;    /* of tensors and weights that found no room in the OCM */
    uint64_t ocm_bytes;        /* the most in use at once */
    uint64_t ocm_needed_bytes; /* the smallest OCM with which nothing spills */
    uint64_t lrm_bytes;        /* the most in use in one PE */
    uint64_t macs;             /* executed */
    uint64_t source_macs;
    uint64_t mac_utilisation_ppm; /* executed MACs in a million that the array could have done */
    uint64_t runs_per_1000_seconds;
    uint32_t extrapolated; /* 1 unless the model is calibrated on this very hardware */
} chimera_cost;

/* Called for each node in order. Later releases may add fields at the end of `cost`. */
typedef void chimera_cost_hook(void *context, uint32_t node, const char *name,
                               const chimera_cost *cost);

/* Zero it, set `size`, then what you need. */
typedef struct chimera_cost_options {
    size_t size; /* sizeof(chimera_cost_options) */
    chimera_error *error;
    chimera_cost_hook *hook;
    void *hook_context;
} chimera_cost_options;

/* The bytes of workspace that an estimate needs: under 100 for each node and tensor. */
CHIMERA_API chimera_status chimera_estimate_size(const void *blob, size_t blob_size, size_t *size);

/* Verifies the blob and fills in `cost`, whose `size` must be set. The workspace is aligned like an
 * arena, and `options` may be NULL. A bad hardware figure gives CHIMERA_BAD_ARGUMENT, and the error
 * names its field. CHIMERA_DOES_NOT_FIT names a node and the bytes of LRM that it needs; or 0 bytes
 * if the run's cycles or traffic reach 2^60 there. */
CHIMERA_API chimera_status chimera_estimate(const void *blob, size_t blob_size, void *workspace,
                                            size_t workspace_size, const chimera_hardware *hardware,
                                            const chimera_cost_options *options,
                                            chimera_cost *cost);

#ifdef __cplusplus
}
#endif

#endif
