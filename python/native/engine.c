/* Loading a blob, describing it, and its state. */
#include "python/native/engine.h"

#include "lib/cli/columns.h"
#include "lib/cli/flags.h"
#include "lib/runtime/tools.h"
#include "lib/system/system.h"

static const char capsule_name[] = "chimera.engine";

static bool has_lost_threads(const chm_py_engine *engine)
{
    return engine->process && engine->process != chm_os_process_id();
}

static void free_engine(PyObject *capsule)
{
    chm_py_engine *engine = PyCapsule_GetPointer(capsule, capsule_name);
    if (!has_lost_threads(engine)) /* it would wait for them for ever */
        chm_job_free(engine->job);
}

chm_py_engine *chm_py_idle_engine(PyObject *capsule)
{
    chm_py_engine *engine = PyCapsule_GetPointer(capsule, capsule_name);
    if (!engine || (!engine->busy && !has_lost_threads(engine)))
        return engine;
    PyErr_SetString(PyExc_RuntimeError,
                    engine->busy ? "the model is in the middle of a run"
                                 : "the model's threads did not survive a fork; load it again");
    return NULL;
}

static void load_engine(chm_cli *cli, void *result)
{
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    chm_model *model = chm_model_load(cli, &file);
    const chm_py_engine engine = {
        .job = cli->job,
        .model = model,
        .ports = chm_alloc(cli->job, model->blob->ports.count, sizeof(chm_py_port)),
        .saved_state = chm_alloc(cli->job, chimera_state_size(model->runner->model), 1),
        .process = model->options.threads > 1 ? chm_os_process_id() : 0,
    };
    *(chm_py_engine **)result = chm_duplicate(cli->job, &engine, 1, sizeof engine);
}

const chm_command chm_py_load_command = {
    .name = "Model",
    .operands = "GRAPH",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {{"Options", chm_runtime_flags}},
};

PyObject *chm_py_load(PyObject *module, PyObject *arguments)
{
    (void)module;
    chm_py_engine *engine = NULL;
    chm_py_call call = {.command = &chm_py_load_command,
                        .output_path = "",
                        .work = load_engine,
                        .argument = &engine};
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyTuple_Type, &call.words, &PyTuple_Type,
                          &call.files, &PyList_Type, &call.warnings))
        return NULL;
    chm_job *job = chm_job_new();
    if (!job)
        return PyErr_NoMemory();
    PyObject *results = chm_py_perform(job, &call);
    PyObject *capsule = results ? PyCapsule_New(engine, capsule_name, free_engine) : NULL;
    Py_XDECREF(results);
    if (!capsule)
        chm_job_free(job);
    return capsule;
}

static PyObject *shape_of(const chm_shape *shape)
{
    PyObject *list = PyList_New(0);
    for (int axis = 0; list && axis < shape->rank; axis++)
        if (!chm_py_append(list, PyLong_FromLongLong(shape->dims[axis])))
            Py_CLEAR(list);
    return list;
}

static PyObject *format_of(chm_format format)
{
    if (!format.type)
        Py_RETURN_NONE;
    return Py_BuildValue("sdi", chm_type_name(format.type), format.scale, (int)format.zero);
}

static PyObject *slot_of(const chm_slot *slot)
{
    const char element[] = {slot->element.kind, (char)('0' + slot->element.size), 0};
    return Py_BuildValue("{sN sN sN sN sN ss s(dd) sI sO sN}", "name", chm_py_text(slot->name),
                         "alias", chm_py_text(slot->alias ? slot->alias : slot->name), "shape",
                         shape_of(&slot->shape), "format", format_of(slot->format), "own",
                         format_of(slot->own), "element", element, "held", slot->held.low,
                         slot->held.high, "sample_rate", (unsigned)slot->sample_rate, "typed",
                         slot->typed ? Py_True : Py_False, "time_axis",
                         slot->is_signal ? PyLong_FromSize_t(slot->time_axis) : Py_NewRef(Py_None));
}

static PyObject *slots_of(const chm_slot *slots, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        if (!chm_py_append(list, slot_of(&slots[i])))
            Py_CLEAR(list);
    return list;
}

static PyObject *texts_of(chm_texts texts)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < texts.count; i++)
        if (!chm_py_append(list, chm_py_text(texts.items[i])))
            Py_CLEAR(list);
    return list;
}

PyObject *chm_py_describe(PyObject *module, PyObject *capsule)
{
    (void)module;
    const chm_py_engine *engine = PyCapsule_GetPointer(capsule, capsule_name);
    if (!engine)
        return NULL;
    const chm_signature *signature = &engine->model->signature;
    const chm_chunking chunking = chm_blob_chunking(engine->model->blob);
    return Py_BuildValue(
        "{sN sN sN ss sn sn}", "inputs", slots_of(signature->inputs, signature->input_count),
        "outputs", slots_of(signature->outputs, signature->output_count), "labels",
        texts_of(signature->labels), "backend", chimera_backend(engine->model->runner->model),
        "chunk", (Py_ssize_t)chunking.chunk, "delay", (Py_ssize_t)chunking.delay);
}

PyObject *chm_py_blob(PyObject *module, PyObject *capsule)
{
    (void)module;
    const chm_py_engine *engine = PyCapsule_GetPointer(capsule, capsule_name);
    if (!engine)
        return NULL;
    const chm_header *blob = engine->model->blob;
    return PyBytes_FromStringAndSize((const char *)blob, (Py_ssize_t)blob->blob_bytes);
}

PyObject *chm_py_reset(PyObject *module, PyObject *capsule)
{
    (void)module;
    const chm_py_engine *engine = chm_py_idle_engine(capsule);
    if (!engine)
        return NULL;
    chimera_reset(engine->model->runner->model);
    Py_RETURN_NONE;
}

PyObject *chm_py_save_state(PyObject *module, PyObject *capsule)
{
    (void)module;
    const chm_py_engine *engine = chm_py_idle_engine(capsule);
    if (!engine)
        return NULL;
    const chimera *model = engine->model->runner->model;
    size_t size = chimera_state_size(model);
    chimera_save_state(model, engine->saved_state, size);
    return PyBytes_FromStringAndSize(engine->saved_state, (Py_ssize_t)size);
}

PyObject *chm_py_restore_state(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    Py_buffer saved;
    if (!PyArg_ParseTuple(arguments, "Oy*", &capsule, &saved))
        return NULL;
    const chm_py_engine *engine = chm_py_idle_engine(capsule);
    chimera_status status =
        engine ? chimera_restore_state(engine->model->runner->model, saved.buf, (size_t)saved.len)
               : CHIMERA_OK;
    PyBuffer_Release(&saved);
    if (status != CHIMERA_OK)
        return PyErr_Format(chm_py_error, "cannot restore the state: %s",
                            chimera_status_text(status));
    return engine ? Py_NewRef(Py_None) : NULL;
}
