/* The readers of spaces and T1 files, and a recipe and fills for whatever they accept. The input is
 * read as a bundle, so that no name in it opens a file. */
#include "tests/fuzz/fuzz.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/fill.h"
#include "tuner/space/t1.h"

static void exercise(const space *s) {
    device_model device = model_assumed(s->backend, "a GPU");
    kerf_error err;
    problem p;
    problem_init(&p, s, &device);
    if (!problem_finish(&p, &err))
        return;
    problem_broken_constraint(&p, s->default_config, &err);
    recipe r;
    recipe_make(&p, s->default_config, &r, &err);
    recipe_free(&r);
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        double elements[8];
        if (b->fill.kind != FILL_FILE &&
            !fill_generate(&p, b, &b->fill, NULL, elements, 8 * type_bytes(b->type), &err))
            require_refusal(&err);
    }
}

static void read_bundled(const cJSON *definition, kerf_objective objective) {
    text bundle = {0};
    text_add(&bundle, "{\"sources\":{\"k.cu\":\"A B\",\"k.cl\":\"A##B\"},\"definition\":");
    json_write(&bundle, definition);
    text_add(&bundle, "}");
    for (backend_id which = 0; which < BACKEND_COUNT; which++) {
        space *s = NULL;
        kerf_error err = {0};
        if (space_from_bundle(text_string(&bundle), "", which, objective, &s, &err))
            exercise(s);
        else if (err.code != KERF_NO_DEVICE)
            t1_reword(&err), require_refusal(&err);
        space_close(s);
    }
    text_free(&bundle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *json = ended_copy(data, size);
    kerf_error err = {0};
    cJSON *root = json_parse(json, size, &err);
    if (t1_is_problem(root)) {
        cJSON *converted = t1_convert(root, "problem.json", &err);
        cJSON_Delete(root);
        root = converted;
    }
    if (root)
        read_bundled(root, size % 2 ? KERF_END_TO_END : KERF_KERNEL_TIME);
    else
        require_refusal(&err);
    cJSON_Delete(root);
    free(json);
    return 0;
}
