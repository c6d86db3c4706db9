/* Small dealings with the interpreter. */
#include "python/native/binding.h"

PyObject *chm_py_error;

PyObject *chm_py_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

bool chm_py_append(PyObject *list, PyObject *item)
{
    bool added = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return added;
}

bool chm_py_interrupted(PyThreadState *thread)
{
    PyEval_RestoreThread(thread);
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    return raised;
}
