/* Runs an engine on the samples of some arrays, with the interpreter released. */
#include "python/native/engine.h"

#include "lib/system/system.h"

typedef struct batch {
    chm_py_engine *engine;
    size_t samples;
    int raw;
    int reset_each;
    PyThreadState *thread;
    size_t sample;  /* the one that it has come to */
    size_t results; /* a chunked graph gives none at first */
    const chm_slot *has_nan;
} batch;

/* ---- Borrowing the arrays ---- */

static chm_element element_of(const Py_buffer *view)
{
    const char *code = view->format + strspn(view->format, "@=^");
    const int kind = !*code || code[1]        ? 0
                     : strchr("fd", *code)    ? 'f'
                     : strchr("bhilq", *code) ? 'i'
                     : *code == 'B'           ? 'u'
                                              : 0;
    return (chm_element){(char)kind, (size_t)view->itemsize};
}

/* Leaves out axes of length 1, and joins neighbours that lie one after the other. */
static bool take_axes(chm_py_reader *reader, const Py_buffer *view)
{
    reader->rank = 1;
    reader->dims[0] = 1;
    for (int axis = 0; axis < view->ndim && view->len > 0; axis++) {
        const Py_ssize_t length = view->shape[axis], stride = view->strides[axis];
        int last = reader->rank - 1;
        if (length == 1)
            continue;
        if (reader->dims[last] > 1 && reader->strides[last] != length * stride) {
            if (reader->rank == CHM_PY_MAX_RANK)
                return false;
            last = reader->rank++;
            reader->dims[last] = 1;
        }
        reader->dims[last] *= (size_t)length;
        reader->strides[last] = stride;
    }
    return true;
}

static bool refuse_array(chm_py_port *port, const chm_slot *slot)
{
    PyBuffer_Release(&port->view);
    PyErr_Format(PyExc_SystemError, "the array does not suit '%s'", slot->name);
    return false;
}

static bool borrow_input(const batch *work, PyObject *item, const chm_slot *slot, chm_py_port *port)
{
    PyObject *array;
    chm_py_reader *reader = &port->reader;
    *reader = (chm_py_reader){0};
    if (!PyArg_ParseTuple(item, "Odd", &array, &reader->zero, &reader->factor) ||
        PyObject_GetBuffer(array, &port->view, PyBUF_RECORDS_RO) < 0)
        return false;
    reader->at = port->view.buf;
    reader->element = element_of(&port->view);
    return (chm_py_can_read(reader->element) && take_axes(reader, &port->view) &&
            (size_t)port->view.len == work->samples * slot->count * reader->element.size) ||
           refuse_array(port, slot);
}

static bool is_copied(const batch *work, const chm_slot *output)
{
    return work->raw || output->format.type == CHIMERA_INT32;
}

static size_t result_bytes(const batch *work, const chm_slot *output)
{
    return output->count *
           (is_copied(work, output) ? chm_type_size(output->format.type) : sizeof(float));
}

static bool borrow_output(const batch *work, PyObject *array, const chm_slot *slot,
                          chm_py_port *port)
{
    if (PyObject_GetBuffer(array, &port->view, PyBUF_WRITABLE) < 0)
        return false;
    return (size_t)port->view.len == work->samples * result_bytes(work, slot) ||
           refuse_array(port, slot);
}

/* Returns how many it got. If that is not all, there is an exception. */
static size_t borrow_arrays(const batch *work, PyObject *inputs, PyObject *outputs)
{
    const chm_signature *signature = &work->engine->model->signature;
    chm_py_port *ports = work->engine->ports;
    size_t count = 0;
    for (size_t i = 0; i < signature->input_count; i++, count++) {
        PyObject *item = PyList_GetItem(inputs, (Py_ssize_t)i);
        if (!item || !borrow_input(work, item, &signature->inputs[i], &ports[count]))
            return count;
    }
    for (size_t i = 0; i < signature->output_count; i++, count++) {
        PyObject *item = PyList_GetItem(outputs, (Py_ssize_t)i);
        if (!item || !borrow_output(work, item, &signature->outputs[i], &ports[count]))
            return count;
    }
    return count;
}

/* ---- Without the interpreter ---- */

static void take_results(batch *work)
{
    const chm_model *model = work->engine->model;
    for (size_t i = 0; i < model->signature.output_count; i++) {
        const size_t index = model->signature.input_count + i;
        const chm_slot *slot = &model->signature.outputs[i];
        const void *stored = model->runner->buffers[index];
        chm_py_port *port = &work->engine->ports[index];
        void *result = (char *)port->view.buf + work->results * result_bytes(work, slot);
        if (is_copied(work, slot))
            memcpy(result, stored, result_bytes(work, slot));
        else
            chimera_to_float(&model->runner->ports[index], stored, result);
        port->saturated += chm_py_count_saturated(slot, stored);
    }
    work->results++;
}

static bool run_sample(batch *work)
{
    const chm_model *model = work->engine->model;
    for (size_t i = 0; i < model->signature.input_count; i++) {
        chm_py_port *port = &work->engine->ports[i];
        if (!chm_py_store_sample(&port->reader, &model->signature.inputs[i],
                                 model->runner->buffers[i], &port->saturated)) {
            work->has_nan = &model->signature.inputs[i];
            return false;
        }
    }
    chimera *graph = model->runner->model;
    if (work->reset_each && (work->sample == 0 || chimera_chunk(graph) == 0))
        chimera_reset(graph);
    chimera_run(graph);
    if (chimera_ready(graph))
        take_results(work);
    return true;
}

/* One that stops early leaves the state as it found it. */
static void run_several(batch *work)
{
    const double between_looks = 0.05; /* seconds; another thread may make each one wait */
    chimera *graph = work->engine->model->runner->model;
    chimera_save_state(graph, work->engine->saved_state, chimera_state_size(graph));
    double looked = chm_os_seconds();
    for (; work->sample < work->samples && run_sample(work); work->sample++) {
        if (chm_os_seconds() - looked < between_looks)
            continue;
        if (chm_py_interrupted(work->thread))
            break;
        looked = chm_os_seconds();
    }
    if (work->sample < work->samples)
        chimera_restore_state(graph, work->engine->saved_state, chimera_state_size(graph));
}

/* ---- With it again ---- */

static PyObject *outcome_of(const batch *work, size_t ports)
{
    if (work->has_nan)
        return PyErr_Format(chm_py_error,
                            "sample %zu of input '%s' has a NaN; replace it with a number",
                            work->sample, work->has_nan->name);
    PyObject *saturated = PyErr_Occurred() ? NULL : PyList_New(0);
    for (size_t i = 0; saturated && i < ports; i++) {
        if (work->engine->ports[i].saturated && !chm_py_append(saturated, PyLong_FromSize_t(i)))
            Py_CLEAR(saturated);
    }
    return saturated ? Py_BuildValue("nN", (Py_ssize_t)work->results, saturated) : NULL;
}

PyObject *chm_py_run(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *inputs, *outputs;
    Py_ssize_t samples;
    batch work = {0};
    if (!PyArg_ParseTuple(arguments, "OnO!O!pp", &capsule, &samples, &PyList_Type, &inputs,
                          &PyList_Type, &outputs, &work.raw, &work.reset_each))
        return NULL;
    chm_py_engine *engine = work.engine = chm_py_idle_engine(capsule);
    if (!engine)
        return NULL;
    engine->busy = true;
    work.samples = (size_t)samples;
    const size_t borrowed = borrow_arrays(&work, inputs, outputs);
    for (size_t i = 0; i < borrowed; i++)
        engine->ports[i].saturated = 0;
    if (!PyErr_Occurred()) {
        work.thread = PyEval_SaveThread();
        if (work.samples == 1)
            run_sample(&work);
        else
            run_several(&work);
        PyEval_RestoreThread(work.thread);
    }
    for (size_t i = 0; i < borrowed; i++)
        PyBuffer_Release(&engine->ports[i].view);
    PyObject *outcome = outcome_of(&work, borrowed);
    engine->busy = false;
    return outcome;
}
