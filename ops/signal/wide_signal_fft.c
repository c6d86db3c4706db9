#include "ops/core/codes.h"
#include "ops/signal/signal_fft_driver.h"

CHM_SELDOM static bool check_wide_signal_fft(const chm_call *call, chm_work *work)
{
    return chm_check_signal_fft(call, work, sizeof(int32_t));
}

static void run_wide_signal_fft(const chm_call *call, uint32_t first, uint32_t end)
{
    for (uint32_t row = first; row < end; row++)
        chm_run_signal_fft(call, row, true);
}

const chimera_op chimera_op_wide_signal_fft = {
    .code = CHM_OP_WIDE_SIGNAL_FFT,
    .outputs = 1,
    .operands = CHM_SIGNAL_FFT_OPERANDS,
    .params_bytes = sizeof(chm_signal_fft_params),
    .check = check_wide_signal_fft,
    .run = run_wide_signal_fft,
};
