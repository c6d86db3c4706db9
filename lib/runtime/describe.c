/* What an application can ask of a loaded model. */
#include "lib/runtime/instance.h"

static void describe_op(const chm_header *blob, size_t index, chimera_tensor *out)
{
    const chm_port_record *port = &chm_ports(blob)[index];
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    *out = (chimera_tensor){
        .name = chm_text_at(blob, port->name),
        .count = tensor->bytes / chm_type_size(tensor->type),
        .size = tensor->bytes,
        .type = tensor->type,
        .zero_point = tensor->zero,
        .sample_rate = port->sample_rate,
        .rank = port->rank,
    };
    /* The scale is handled as bits, so that no floating-point routine is linked. */
    chm_memcpy(&out->scale, &tensor->scale, sizeof out->scale);
    if (tensor->type == CHIMERA_FX32)
        out->fraction_bits = 127 - (int32_t)(tensor->scale >> 23 & 0xFF);
    chm_memcpy(out->shape, port->shape, port->rank * sizeof *port->shape);
}

chimera_status chimera_input(const chimera *model, size_t index, chimera_tensor *tensor)
{
    if (!model || !tensor)
        return CHIMERA_BAD_ARGUMENT;
    if (index >= model->blob->input_count)
        return CHIMERA_NO_TENSOR;
    describe_op(model->blob, index, tensor);
    return CHIMERA_OK;
}

chimera_status chimera_output(const chimera *model, size_t index, chimera_tensor *tensor)
{
    if (!model || !tensor)
        return CHIMERA_BAD_ARGUMENT;
    if (index >= model->blob->ports.count - model->blob->input_count)
        return CHIMERA_NO_TENSOR;
    describe_op(model->blob, model->blob->input_count + index, tensor);
    return CHIMERA_OK;
}

const char *chimera_label(const chimera *model, size_t index)
{
    if (!model || index >= model->blob->labels.count)
        return NULL;
    const uint32_t *labels = chm_at(model->blob, model->blob->labels.offset);
    return chm_text_at(model->blob, labels[index]);
}

const char *chimera_backend(const chimera *model)
{
    return model ? chm_backend_name(model->backend) : NULL;
}
