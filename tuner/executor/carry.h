/* Carrying: an earlier winner that passes under the present source is stored for its own device. */
#pragma once

#include "tuner/executor/earlier.h"
#include "tuner/executor/problem_rows.h"

/* False, with the cause in `why`, if the device in hand cannot check it. */
bool carry_can_check(const problem *p, const earlier_winner *winner, kerf_error *why);
/* With its time as it was, and with its device's rule for a range. The name then stands for the
 * present version. */
bool carry_store(problem_rows *rows, const device_info *in_hand, const earlier_winner *winner,
                 const evidence_report *evidence, kerf_error *err);
