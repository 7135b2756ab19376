/* Makes a kerf_answer, which shares nothing with the handle that gave it. */
#pragma once

#include "tuner/api/handle.h"
#include "tuner/lookup/choose.h"

/* `trouble` is why the database gave nothing, or NULL. */
bool answer_make(const choice *chosen, const char *trouble, kerf_answer **out, kerf_error *err);
/* Chooses for `p` among the view's winners, as the request's flags allow. */
bool answer_look_up(kerf_db *h, held_view *view, const problem *p, unsigned flags,
                    value_index *config, kerf_answer **out, kerf_error *err);

/* Runs `work` with the handle refreshed and locked; with the default database if `h` is NULL. If
 * the file turns out to be damaged, runs it again without. */
typedef bool handle_work(kerf_db *h, const kerf_request *request, void *out, kerf_error *err);
bool with_handle(kerf_db *h, const kerf_request *request, handle_work *work, void *out,
                 kerf_error *err);
