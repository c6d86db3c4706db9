/* Writes ONNX models from a short text form, so that tests need no files.
 *
 * Statements end with `;` and their words are parted by spaces:
 *
 *     opset 13                          19 if not given
 *     input x f32 1x3xN                 a name in the shape is an open dimension; `-` is a scalar
 *     const w i8 2x2 1,2,3,4            in the typed fields; 16-bit floats as their bit patterns
 *     raw w f16 2 003c00c0              the bytes, in hexadecimal
 *     external w f32 2 FILE OFFSET
 *     y,z = Op x _ w a=1 b=0.5 c=1,2,   `_` is absent; a list has a comma, and a float a point
 *                    d=text e=@name     `@` refers to an attribute of the function's caller
 *                    f={ ...; } g='a,b' a graph; text with commas
 *     output y z
 *     function local.Name { ...; }
 *
 * A node is named after its first output, with `_node` added. */
#ifndef CHM_TEST_ONNX_WRITER_H
#define CHM_TEST_ONNX_WRITER_H

#include "lib/base/file.h"
#include "lib/compiler/import.h"
#include "test/support/support.h"

chm_bytes onnx_bytes(const char *text);

/* `options` may be NULL. */
chm_graph *onnx_graph(const char *text, const chm_source_options *options);
const char *onnx_failure(const char *text, const chm_source_options *options);

/* Runs the float reference. Both lists hold all their tensors' values in order, parted by commas or
 * spaces; quantised inputs and outputs are given as codes. */
void expect_outputs(const chm_graph *graph, const char *inputs, const char *outputs);

#endif
