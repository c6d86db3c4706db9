/* For kernels that are written in assembly. */
#ifndef CHM_ASSEMBLY_H
#define CHM_ASSEMBLY_H

#include "ops/core/backend.h"

#if CHM_ARM_DSP || CHM_ANY_SCALAR
#if __has_attribute(no_stack_protector)
#define CHM_NO_CANARY no_stack_protector
#else
#define CHM_NO_CANARY optimize("no-stack-protector")
#endif

#if __has_attribute(no_profile_instrument_function)
#define CHM_NO_PROBES no_instrument_function, no_profile_instrument_function
#else
#define CHM_NO_PROBES no_instrument_function
#endif

/* For a function that is all assembly, because it needs every register. It has no frame, so a
 * canary, a call or a counter put into it would overwrite its arguments or its caller's frame. */
#define CHM_ASSEMBLY __attribute__((naked, noinline, CHM_NO_CANARY, CHM_NO_PROBES))

/* For its parameters, which no C reads. */
#define CHM_IN_REGISTER __attribute__((unused))
#endif

#endif
