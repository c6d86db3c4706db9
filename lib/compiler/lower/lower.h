/* From IR nodes to runtime ops. Each lowering accepts its tensors in any formats, converting
 * where its op needs to, so the quantiser's choices affect only speed and accuracy. */
#ifndef CHM_LOWER_H
#define CHM_LOWER_H

#include "lib/compiler/program/program.h"
#include "lib/compiler/quantise/factor.h"

/* Every tensor of the graph must have its format. */
chm_program *chm_lower(chm_job *job, const chm_graph *graph, chm_tune tune);

/* The same for the host, through a cache.h. */
typedef struct chm_lowering_cache chm_lowering_cache;
chm_program *chm_lower_cached(chm_job *job, const chm_graph *graph, chm_lowering_cache *cache);

/* The tensor in the format that an op needs: a constant is encoded so, and anything else in
 * another format passes through a conversion. */
chm_buffer *chm_buffer_as(chm_program *program, const chm_tensor *tensor, chm_format format);

/* The same for whichever FixedPoint32 format the tensor has, or else one that holds it. */
chm_buffer *chm_buffer_as_fx32(chm_program *program, const chm_tensor *tensor);

/* The same for a buffer. */
chm_buffer *chm_converted(chm_program *program, chm_buffer *buffer, chm_format format);

/* Where an op that writes `format` computes a tensor. chm_deliver then converts it, if need be. */
chm_buffer *chm_result_as(chm_program *program, const chm_tensor *tensor, chm_format format);
void chm_deliver(chm_program *program, const chm_tensor *tensor, chm_buffer *result);

/* Copies as many elements as `to` has, between any two formats, rounding and saturating. */
void chm_lower_conversion(chm_program *program, chm_buffer *to, chm_buffer *from);

/* to = clamp(gain * from). */
void chm_lower_scaling(chm_program *program, chm_buffer *to, chm_buffer *from, double gain,
                       chm_range clamp);

/* A chunked graph's first instruction. */
void chm_lower_clock(chm_program *program);

/* Gives a state its next value, from a given run of a chunked graph on. */
void chm_lower_update(chm_program *program, chm_buffer *state, chm_buffer *next,
                      uint32_t first_run);

/* The state of a carried layer. It starts as a constant, or as 0 if `start` is none. */
chm_buffer *chm_carried_state(chm_program *program, const chm_tensor *start, chm_format format,
                              size_t count);

typedef void chm_lowering(chm_program *program, const chm_node *node);

chm_lowering chm_lower_as_curve;
chm_lowering chm_lower_attention;
chm_lowering chm_lower_binary;
chm_lowering chm_lower_concat;
chm_lowering chm_lower_conv;
chm_lowering chm_lower_custom;
chm_lowering chm_lower_gather;
chm_lowering chm_lower_history;
chm_lowering chm_lower_layer;
chm_lowering chm_lower_lookup;
chm_lowering chm_lower_matmul;
chm_lowering chm_lower_norm;
chm_lowering chm_lower_pad;
chm_lowering chm_lower_pool;
chm_lowering chm_lower_recurrent;
chm_lowering chm_lower_reduce;
chm_lowering chm_lower_scatter;
chm_lowering chm_lower_signal;
chm_lowering chm_lower_softmax;
chm_lowering chm_lower_spectrum;
chm_lowering chm_lower_tflite_binary;
chm_lowering chm_lower_tflite_lstm;
chm_lowering chm_lower_tflite_softmax;
chm_lowering chm_lower_tflite_sum;
chm_lowering chm_lower_top_k;
chm_lowering chm_lower_unary;
chm_lowering chm_lower_view;

#endif
