/* The extension module chimera._native: its table of functions, and the commands by name. */
#include "python/native/binding.h"

#include "lib/cli/commands/commands.h"

static const chm_command *command_named(const char *name)
{
    static const chm_command *const commands[] = {
        &chm_compile_command, &chm_validate_command, &chm_inspect_command,
        &chm_cost_command,    &chm_py_load_command,
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    PyErr_Format(PyExc_KeyError, "%s", name);
    return NULL;
}

static PyObject *list_flags(PyObject *module, PyObject *name)
{
    (void)module;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    const chm_command *command = text ? command_named(text) : NULL;
    PyObject *list = command ? PyList_New(0) : NULL;
    if (!list)
        return NULL;
    for (const chm_flag_group *group = command->groups; group->flags; group++) {
        for (const chm_flag *flag = group->flags; flag->name; flag++) {
            if (!chm_py_append(list, Py_BuildValue("szsO", flag->name, flag->value, flag->help,
                                                   flag->repeats ? Py_True : Py_False))) {
                Py_DECREF(list);
                return NULL;
            }
        }
    }
    return list;
}

static PyObject *call_command(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *name;
    chm_py_call call = {0};
    if (!PyArg_ParseTuple(arguments, "sO!O!O!y", &name, &PyTuple_Type, &call.words, &PyTuple_Type,
                          &call.files, &PyList_Type, &call.warnings, &call.output_path))
        return NULL;
    call.command = command_named(name);
    if (!call.command)
        return NULL;
    chm_job *job = chm_job_new();
    if (!job)
        return PyErr_NoMemory();
    PyObject *results = chm_py_perform(job, &call);
    chm_job_free(job);
    return results;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {
        {"flags", list_flags, METH_O, NULL},
        {"call", call_command, METH_VARARGS, NULL},
        {"load", chm_py_load, METH_VARARGS, NULL},
        {"describe", chm_py_describe, METH_O, NULL},
        {"blob", chm_py_blob, METH_O, NULL},
        {"run", chm_py_run, METH_VARARGS, NULL},
        {"reset", chm_py_reset, METH_O, NULL},
        {"save_state", chm_py_save_state, METH_O, NULL},
        {"restore_state", chm_py_restore_state, METH_VARARGS, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "chimera._native",
                                     .m_size = -1, .m_methods = functions};
    chm_py_error = PyErr_NewExceptionWithDoc(
        "chimera.Error", "A model, blob, sample or option was refused; the message says why.",
        PyExc_ValueError, NULL);
    PyObject *module = chm_py_error ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "Error", chm_py_error) < 0 ||
                   PyModule_AddStringConstant(module, "VERSION", CHIMERA_VERSION) < 0))
        Py_CLEAR(module);
    return module;
}
