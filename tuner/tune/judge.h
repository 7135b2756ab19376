/* The conditions under which a verdict was reached, and which changes to them put it in doubt. */
#pragma once

#include "db/db.h"
#include "tuner/executor/runner.h"

/* Reads the space's data files, to hash them. The strings live in `memory`. */
bool judge_describe(arena *memory, const assignment *work, const open_request *settings,
                    db_judge *out, kerf_error *err);
/* Apart from the time-outs. */
bool judge_same(const db_judge *a, const db_judge *b);
/* Whether trying it again under `now` could give another status. */
bool judge_doubts(const db_trial *stored, const db_judge *now);
/* Whether any input or expected output comes from a file, and so has one size only. */
bool judge_uses_files(const space *s);
