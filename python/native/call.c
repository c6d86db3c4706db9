/* Runs a command of the chimera program in this process, on files in memory. */
#include "python/native/binding.h"

#include "lib/base/redirect.h"

typedef struct memory_file {
    char *data;
    size_t size;
} memory_file;

typedef struct performance {
    const chm_py_call *call;
    chm_cli cli;
    chm_redirection redirection;
    char **words;
    size_t word_count;
    PyThreadState *thread;
} performance;

static void add_warning(void *context, const char *file, const char *message)
{
    const performance *now = context;
    const char *text = chm_text(now->cli.job, "%s: %s", file, message);
    PyEval_RestoreThread(now->thread);
    if (!PyErr_Occurred())
        chm_py_append(now->call->warnings, chm_py_text(text));
    PyEval_SaveThread();
}

static bool wants_to_stop(void *context)
{
    const performance *now = context;
    return chm_py_interrupted(now->thread);
}

/* Tuples and bytes cannot change, so their contents may be read without the interpreter. */
static void borrow_arguments(chm_job *job, void *argument)
{
    performance *now = argument;
    now->word_count = (size_t)PyTuple_Size(now->call->words);
    now->words = chm_alloc(job, now->word_count, sizeof *now->words);
    for (size_t i = 0; i < now->word_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(now->call->words, (Py_ssize_t)i), "y", &now->words[i]))
            chm_fail(job, "bad word");
    for (Py_ssize_t i = 0; i < PyTuple_Size(now->call->files); i++) {
        const char *path, *data;
        Py_ssize_t size;
        if (!PyArg_ParseTuple(PyTuple_GetItem(now->call->files, i), "yy#", &path, &data, &size))
            chm_fail(job, "bad file");
        const chm_bytes contents = {(const uint8_t *)data, (size_t)size};
        chm_names_put(job, &now->redirection.inputs, path,
                      chm_duplicate(job, &contents, 1, sizeof contents));
    }
}

static void run_command(chm_job *job, void *argument)
{
    (void)job;
    performance *now = argument;
    chm_parse_arguments(&now->cli, now->words, now->word_count);
    if (now->call->work)
        now->call->work(&now->cli, now->call->argument);
    else
        now->call->command->run(&now->cli);
}

static bool run_released(performance *now)
{
    now->thread = PyEval_SaveThread();
    chm_redirection *outer = chm_redirect(&now->redirection);
    bool done = chm_try(now->cli.job, run_command, now);
    chm_redirect(outer);
    PyEval_RestoreThread(now->thread);
    return done;
}

static void raise_failure(const chm_job *job)
{
    PyObject *message = chm_py_text(chm_job_error(job));
    if (message)
        PyErr_SetObject(chm_py_error, message);
    Py_XDECREF(message);
}

static void free_contents(void *file)
{
    free(((memory_file *)file)->data);
}

static void close_streams(const chm_redirection *redirection)
{
    if (redirection->results)
        fclose(redirection->results);
    if (redirection->output)
        fclose(redirection->output);
}

typedef struct opening {
    chm_redirection *redirection;
    memory_file *results;
    memory_file *output;
} opening;

/* The job frees the contents last, since it closes an output that a command has taken. */
static void open_streams(chm_job *job, void *argument)
{
    opening *files = argument;
    files->results = chm_alloc(job, 1, sizeof *files->results);
    files->output = chm_alloc(job, 1, sizeof *files->output);
    chm_defer(job, free_contents, files->results);
    chm_defer(job, free_contents, files->output);
    files->redirection->results = open_memstream(&files->results->data, &files->results->size);
    files->redirection->output = open_memstream(&files->output->data, &files->output->size);
    if (!files->redirection->results || !files->redirection->output)
        chm_fail(job, "out of memory");
}

PyObject *chm_py_perform(chm_job *job, const chm_py_call *call)
{
    performance now = {.call = call, .redirection.output_path = call->output_path};
    const chm_listener listener = {add_warning, wants_to_stop, &now};
    now.cli = (chm_cli){.job = job,
                        .program = "chimera",
                        .path = "chimera",
                        .call = call->command->name,
                        .command = call->command,
                        .listener = &listener};
    opening files = {.redirection = &now.redirection};
    bool done = chm_try(job, open_streams, &files) && chm_try(job, borrow_arguments, &now) &&
                run_released(&now);
    bool whole = done && fflush(now.redirection.results) == 0 && !ferror(now.redirection.results);
    close_streams(&now.redirection);
    if (PyErr_Occurred())
        return NULL;
    if (!done) {
        raise_failure(job);
        return NULL;
    }
    if (!whole)
        return PyErr_NoMemory();
    return Py_BuildValue("y#y#", files.results->data, (Py_ssize_t)files.results->size,
                         files.output->data, (Py_ssize_t)files.output->size);
}
