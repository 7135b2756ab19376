/* Databases hold fingerprints, so one that changes makes every user's results stale. They rest on
 * the order of enums, the tokens of expressions, the flattened text of sources and the spelling
 * of a converted T1 file. The files here use all of those. For a new key, add a file. */
#include "tuner/space/space.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#define FOLDER "tests/fixtures/fingerprints/"

static const struct {
    const char *path;
    backend_id backend;
    const char *fingerprint;
} RELEASED[] = {
    {FOLDER "every_key.json", BACKEND_CUDA, "824b50dd888b1b5e"},
    {FOLDER "every_key.json", BACKEND_OPENCL, "8cc50ca8b1dfeddc"},
    {FOLDER "kernel_tuner.json", BACKEND_CUDA, "b6d935edd332d340"},
    {FOLDER "ktt.json", BACKEND_OPENCL, "761bf620bbed0440"},
};

static void a_file_and_its_bundle_keep_their_fingerprint(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(RELEASED); i++) {
        space *read = NULL, *stored = NULL;
        text bundle = {0};
        kerf_error err;
        if (!space_open(RELEASED[i].path, RELEASED[i].backend, KERF_KERNEL_TIME, &read, &err))
            fail_msg("%s", err.message);
        assert_string_equal(read->fingerprint.string, RELEASED[i].fingerprint);
        space_write_bundle(read, &bundle);
        space_close(read);
        assert_true(space_from_bundle(bundle.data, "", RELEASED[i].backend, KERF_END_TO_END,
                                      &stored, &err));
        assert_string_equal(stored->fingerprint.string, RELEASED[i].fingerprint);
        space_close(stored);
        text_free(&bundle);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_and_its_bundle_keep_their_fingerprint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
