#include "tuner/draft/draft.h"

#include "tuner/draft/drafter.h"

const char *draft_space(const reading *r, const char *source, const char *include,
                        string_list *guesses) {
    machine *m = machine_create(r->u, r->kernel);
    drafter d = {.w = m->w, .g = m->g, .m = m, .source = r, .guesses = *guesses};
    trace_host(m);
    d.in = inputs_bind_templates(m);
    inputs_run_kernel(m, d.in);
    parameters_note_uses(&d);
    indexing_gather(&d);
    clues_find(&d);
    sizes_take_from_host(&d);
    launch_choose_block(&d);
    parameters_choose(&d);
    launch_choose_grid(&d);
    sizes_guess_arguments(&d);
    shapes_find_extents(&d);
    parameters_constrain(&d);
    sizes_settle(&d);
    shapes_choose(&d);
    const char *json = space_text(&d, source, include);
    *guesses = d.guesses;
    return json;
}
