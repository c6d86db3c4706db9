/* What the parts of the extension module share. chimera/_native.pyi describes its functions. */
#ifndef CHM_BINDING_H
#define CHM_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h> /* before any other */

#include <stdlib.h>
#include <string.h>

#include "lib/cli/command.h"

/* chimera.Error */
extern PyObject *chm_py_error;

/* Keeps bytes that are not UTF-8, as os.fsdecode does. */
PyObject *chm_py_text(const char *text);

/* Takes over `item`. False, with an exception, if it is NULL or there is no room. */
bool chm_py_append(PyObject *list, PyObject *item);

/* For a thread that has released the interpreter: runs the handlers of any signals. True if one
 * raised an exception, as Ctrl-C does. */
bool chm_py_interrupted(PyThreadState *thread);

/* ---- call.c ---- */

typedef struct chm_py_call {
    const chm_command *command;
    PyObject *words;         /* a tuple of bytes: the command line after the command's name */
    PyObject *files;         /* a tuple of (path, contents), both bytes */
    const char *output_path; /* of the file to keep in memory */
    PyObject *warnings;      /* a list, which gets their texts */
    void (*work)(chm_cli *cli, void *argument); /* in place of the command's own, or NULL */
    void *argument;
} chm_py_call;

/* Runs it with the interpreter released. Returns what it printed and the kept file, as two bytes
 * objects, or NULL with an exception. */
PyObject *chm_py_perform(chm_job *job, const chm_py_call *call);

/* ---- engine.c ---- */

extern const chm_command chm_py_load_command;

PyObject *chm_py_load(PyObject *module, PyObject *arguments);
PyObject *chm_py_describe(PyObject *module, PyObject *capsule);
PyObject *chm_py_blob(PyObject *module, PyObject *capsule);
PyObject *chm_py_reset(PyObject *module, PyObject *capsule);
PyObject *chm_py_save_state(PyObject *module, PyObject *capsule);
PyObject *chm_py_restore_state(PyObject *module, PyObject *arguments);

/* ---- batch.c ---- */

PyObject *chm_py_run(PyObject *module, PyObject *arguments);

#endif
