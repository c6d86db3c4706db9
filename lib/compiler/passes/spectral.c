#include "lib/compiler/passes/spectral.h"

#include <math.h>

bool chm_as_function(const chm_node *node, chm_tensor **x, chm_unary *function)
{
    if (node->kind == CHM_UNARY) {
        *x = node->inputs[0];
        *function = node->as.unary;
        return true;
    }
    if (node->kind != CHM_BINARY)
        return false;
    chm_operator binary = node->as.binary;
    bool swapped = node->inputs[0]->data;
    const chm_tensor *other = node->inputs[!swapped];
    *x = node->inputs[swapped];
    if (other == *x) {
        *function = (chm_unary){CHM_POWER, 2, 0};
        return binary == CHM_MUL;
    }
    if (!other->data || chm_count(other) != 1)
        return false;
    double c = other->data[0];
    if (binary == CHM_ADD || binary == CHM_SUB)
        *function = binary == CHM_ADD ? (chm_unary){CHM_AFFINE, 1, c}
                    : swapped         ? (chm_unary){CHM_AFFINE, -1, c}
                                      : (chm_unary){CHM_AFFINE, 1, -c};
    else if (binary == CHM_MUL || (binary == CHM_DIV && !swapped))
        *function = (chm_unary){CHM_AFFINE, binary == CHM_MUL ? c : 1 / c, 0};
    else if (binary == CHM_MAX)
        *function = (chm_unary){CHM_CLIP, c, INFINITY};
    else
        *function = (chm_unary){CHM_POWER, c, 0};
    return function->function != CHM_POWER || (binary == CHM_POW && !swapped);
}

bool chm_is_unrounded(const chm_tensor *x)
{
    return !x->grid && !x->integer;
}
