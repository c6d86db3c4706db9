/* A loaded blob, which Python holds in a capsule. */
#ifndef CHM_ENGINE_H
#define CHM_ENGINE_H

#include "python/native/binding.h"

#include "lib/cli/graph/model.h"
#include "python/native/values.h"

/* An array that a run reads or fills. */
typedef struct chm_py_port {
    Py_buffer view;
    chm_py_reader reader; /* of an input */
    size_t saturated;
} chm_py_port;

typedef struct chm_py_engine {
    chm_job *job;
    chm_model *model;
    chm_py_port *ports; /* inputs, then outputs */
    void *saved_state;
    unsigned long process; /* the one that has its threads, or 0 if there are none */
    bool busy;
} chm_py_engine;

/* NULL, with an exception, unless the engine can be used now. */
chm_py_engine *chm_py_idle_engine(PyObject *capsule);

#endif
