/* What a space's fingerprint and a recipe's identity rest on, and the readers behind them. */
#include "base/file.h"
#include "base/rng.h"
#include "tuner/backend/selection.h"
#include "tuner/compile/compiler.h"
#include "tuner/compile/preamble.h"
#include "tuner/compile/transfer.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/definitions.h"

#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

static char folder[] = "/tmp/kerf-sources-XXXXXX";

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const char *contents) {
    kerf_error err;
    assert_true(file_make_parents(path, 0700, &err));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

/* Both are JSON with single quotes. */
static space *open_space(const char *code, backend_id which, const char *members,
                         const char *steps) {
    text json = {0};
    text_printf(
        &json,
        "{'name':'s','source':{'cuda':'k','opencl':'k'},%s'buffers':{'y':{'type':'f32','shape':[1],'role':'out'}},'launches':[%s]}",
        members, steps ? steps : "{'kernel':'k','block':[1],'grid':[1]}");
    for (char *at = json.data; (at = strchr(at, '\''));)
        *at = '"';
    write_file("own/k", code);
    space *s = NULL;
    kerf_error err;
    if (!space_parse(json.data, json.length, "own/s.json", which, KERF_KERNEL_TIME, &s, &err))
        fail_msg("%s", err.message);
    text_free(&json);
    return s;
}

static short_text fingerprint(const char *code, const char *members) {
    space *s = open_space(code, BACKEND_OPENCL, members, NULL);
    short_text result = s->fingerprint;
    space_close(s);
    return result;
}

static void every_way_to_reach_a_header_makes_it_part_of_the_space(void **state) {
    (void)state;
    static const char *const ways[][2] = {
        {"#define WHERE \"inc/h.h\"\n#include WHERE\n", ""},
        {"#if X\n#define W <no.h>\n#else\n#define W <h.h>\n#endif\n#define V W\n#include V\n",
         "'include':['inc'],"},
        {"#define S(x) #x\n#define P(a, b) S(a##c/b)\n#define N h.h\n#define Q(x) P(in, x)\n#include Q(N)\n",
         ""},
        {"#include W\n", "'options':['-DW=<h.h>','-Iinc'],"},
        {"#include W\n", "'parameters':{'W':['<no.h>','<inc/h.h>']},'include':['.'],"},
        {"#include \\\n \"inc/h.h\"\n", ""},
        {"#include \"own/inc/h.h\"\n", ""},
        {"#include <h.h>\n", "'options':['-I','inc'],"},
        {"#include <h.h>\n", "'options':['-I','own/inc'],"},
        {"#include <h.h>\n", "'options':['-w -I inc -cl-mad-enable'],"},
        {"#include <h.h>\n", "'options':['-isystem','inc'],"},
        {"#include <h.h>\n", "'options':['--include-path=inc'],"},
        {"\n", "'options':['-include','inc/h.h'],"},
        {"\n", "'options':['--pre-include=h.h'],'include':['inc'],"}};
    write_file("own/inc/h.h", "#define NESTED \"../deep/d.h\"\n#include NESTED\n");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        write_file("own/deep/d.h", "int first;\n");
        short_text before = fingerprint(ways[i][0], ways[i][1]);
        write_file("own/deep/d.h", "int second;\n");
        if (strcmp(before.string, fingerprint(ways[i][0], ways[i][1]).string) == 0)
            fail_msg("not followed: %s %s", ways[i][0], ways[i][1]);
    }
}

static void only_a_definition_that_is_compiled_changes_the_hash(void **state) {
    (void)state;
    static const struct {
        const char *code;
        bool changes;
    } sources[] = {{"#ifndef N\n#define N 4\n#endif\n", false},
                   {"#if !defined(N)\nconst int N = 4;\n#endif\n", false},
                   {"#ifndef TUNING\n#define N 4\n#endif\n", false},
                   {"#ifndef __CUDACC_RTC__\nint main() { const int N = 4; }\n#endif\n", false},
                   {"#if 0\n#define N 4\n#endif\n", false},
                   {"template <const int N = 4> void f();\nbool b = N == 4;\n", false},
                   {"#define N 4\n", true},
                   {"#ifdef OTHER\n#else\n#define N 4\n#endif\n", true},
                   {"void f() { constexpr auto N = g<1, 2>(); }\n", true}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        space *with = open_space(sources[i].code, BACKEND_CUDA,
                                 "'parameters':{'N':[1]},'options':['-DTUNING'],", NULL);
        space *without = open_space(sources[i].code, BACKEND_CUDA, "", NULL);
        if ((with->sources[0]->code_hash != without->sources[0]->code_hash) != sources[i].changes)
            fail_msg("%s", sources[i].code);
        space_close(with);
        space_close(without);
    }
}

static void a_definitions_place_is_found_in_the_file_as_it_was_saved(void **state) {
    (void)state;
    static const char *const noise[] = {"\n", "\r\n", "/* N = 1;\r\n */\n", "\tint \xC3\xA9 = 2;\r",
                                        "// #define N 3\n"};
    static const char *const forms[] = {"#  define N /* */ %s // x\r\n",
                                        "static const int M = 1,\r\n N = %s;\n",
                                        "enum class E : int { A,\n N = %s };\n"};
    rng random = {7};
    for (int round = 0; round < 60; round++) {
        text file = {0};
        text_add(&file, round % 2 ? "\xEF\xBB\xBF" : "");
        for (size_t i = rng_below(&random, 5); i > 0; i--)
            text_add(&file, noise[rng_below(&random, COUNT_OF(noise))]);
        text_printf(&file, forms[round % 3], "(4 * 8)");
        space *s = open_space(file.data, BACKEND_CUDA, "'parameters':{'N':[1]},", NULL);
        size_t start = 0, end = 0;
        assert_int_equal(s->sources[0]->definition_count, 1);
        assert_true(definition_find_bytes(s->sources[0]->definitions, file.data, &start, &end));
        assert_int_equal(start, strstr(file.data, "(4 * 8)") - file.data);
        assert_int_equal(end - start, 7);
        space_close(s);
        text_free(&file);
    }
}

static void any_text_can_be_read_and_rewritten(void **state) {
    (void)state;
    static const char *const pieces[] = {
        "\n#define ", "\n#include ", "\n#if ", "\n#else\n",   "\n#endif\n", "\n#line ",  "N",
        " M ",        "N ",          "F(",     "(",           ")",          "{",         "}",
        ",",          ";",           "=",      "#",           "##",         "\"",        "'",
        "\\\n",       "<",           ">",      " const int ", " enum ",     " typedef ", " using ",
        " template ", "1",           "/*",     "*/"};
    rng random = {3};
    for (int round = 0; round < 1500; round++) {
        text code = {0};
        text_add(&code, "#define N 1\n");
        for (size_t i = rng_below(&random, 40); i > 0; i--)
            text_add(&code, pieces[rng_below(&random, COUNT_OF(pieces))]);
        space *s = open_space(code.data, round % 2, "'parameters':{'N':[1],'M':[2]},", NULL);
        assert_non_null(strstr(s->sources[0]->tunable, "#define N KERF_VALUE_N"));
        space_close(s);
        text_free(&code);
    }
}

static void launches_that_differ_are_no_twins_though_one_binary_serves_both(void **state) {
    (void)state;
    static const char *const steps[] = {
        "{'kernel':'good','when':'N == 0','block':[1],'grid':[2]},{'kernel':'bad','when':'N == 1','block':[1],'grid':[2]}",
        "{'kernel':'k<N>','block':[1],'grid':[2]}",
        "{'kernel':'k','block':[1],'grid':[2],'cluster':['N + 1']}",
        "{'kernel':'k','block':[1],'grid':[2],'args':[{'buffer':'y','offset':'N'}]}"};
    device_model device = model_assumed(BACKEND_CUDA, "GPU");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        space *s = open_space("\n", BACKEND_CUDA, "'parameters':{'N':[0,1]},", steps[i]);
        problem p;
        problem_init(&p, s, &device);
        uint64_t identities[2];
        for (value_index n = 0; n < 2; n++) {
            recipe r;
            kerf_error err;
            assert_true(recipe_make(&p, &n, &r, &err));
            identities[n] = recipe_identity(&r, (uint64_t[]){42});
            recipe_free(&r);
        }
        assert_int_not_equal(identities[0], identities[1]);
        space_close(s);
    }
}

static void small_floats_match_their_formats(void **state) {
    (void)state;
    for (uint32_t bits = 0; bits < 0x10000; bits++) {
        float widened;
        memcpy(&widened, &(uint32_t){bits << 16}, sizeof widened);
        double loaded = element_load(TYPE_BF16, &bits), half = element_load(TYPE_F16, &bits);
        assert_true(loaded == widened || (isnan(loaded) && isnan(widened)));
        assert_true(bits & 0xFF || isnan(half) ||
                    element_load(TYPE_F8E5M2, &(uint32_t){bits >> 8}) == half);
        for (element_type type = TYPE_BF16; type <= TYPE_F8E5M2; type++) {
            uint32_t again = 0;
            element_store(type, &again, value_real(element_load(type, &bits)));
            assert_true(isnan(element_load(type, &bits)) ||
                        memcmp(&again, &bits, type_bytes(type)) == 0);
        }
    }
    unsigned char byte;
    element_store(TYPE_F8E4M3, &byte, value_real(1e9));
    assert_true(element_load(TYPE_F8E4M3, &byte) == 448);
}

static void a_log_tells_the_surroundings_from_the_program(void **state) {
    (void)state;
    static const struct {
        const char *log;
        kerf_status code;
    } logs[] = {
        {"k.cu:9:1: fatal error: error writing to a.ii: No space left on device\n", KERF_IO_ERROR},
        {"gcc: fatal error: cannot execute: vfork: Resource temporarily unavailable",
         KERF_IO_ERROR},
        {"cc1plus: out of memory allocating 65536 bytes\n", KERF_NO_MEMORY},
        {"k.cu(3): error: identifier \"f\" is undefined\n  f(\"out of memory\");\n",
         KERF_COMPILE_FAILED}};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        kerf_error err;
        assert_false(compiler_fail(logs[i].log, &err));
        assert_int_equal(err.code, logs[i].code);
    }
}

static void a_binary_is_read_back_whole_or_not_at_all(void **state) {
    (void)state;
    binary code = {0}, again = {0};
    text bytes = {0};
    text_append(&code.code, "a\0b", 3);
    text_add(&code.options, "-w");
    binary_write(&code, 5, &bytes);
    assert_false(binary_read(bytes.data, bytes.length, 6, &again));
    for (size_t length = 0; length < bytes.length; length++)
        assert_false(binary_read(bytes.data, length, 5, &again));
    assert_true(binary_read(bytes.data, bytes.length, 5, &again));
    assert_int_equal(binary_hash(&again), binary_hash(&code));
    text_clear(&again.options);
    assert_int_not_equal(binary_hash(&again), binary_hash(&code));
    binary_free(&again);
    binary_free(&code);
    text_free(&bytes);
}

static void devices_are_chosen_from_a_list(void **state) {
    (void)state;
    static device_list lists[BACKEND_COUNT] = {
        {.why_empty.message = "no driver"},
        {.devices = {{.model = {.backend = BACKEND_OPENCL, .name = "a CPU", .is_cpu = true}},
                     {.model = {.backend = BACKEND_OPENCL, .name = "a GPU"}, .ordinal = 1}},
         .count = 2}};
    const device_info *chosen, *all[MAX_DEVICES];
    size_t count;
    kerf_error err;
    assert_true(devices_select_from(lists, NULL, ALL_BACKENDS, &chosen, &err));
    assert_int_equal(chosen->ordinal, 1);
    assert_true(devices_select_all_from(lists, ALL_BACKENDS, all, &count, &err));
    assert_int_equal(count, 1);
    assert_false(devices_select_from(lists, "PU", ALL_BACKENDS, &chosen, &err));
    assert_non_null(strstr(err.message, "matches both"));
    assert_false(devices_select_from(lists, "cuda", ALL_BACKENDS, &chosen, &err));
    assert_non_null(strstr(err.message, "cuda: no driver"));
}

static void assert_preamble(const char *code, const char *expected) {
    text found = {0};
    preamble_write(
        &(program){.source = code,
                   .prologue = "#define KERF_VALUE_tile 4\n#define tile 4\n#define NDEBUG 1\n"},
        &found);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
}

static void only_headers_that_mean_the_same_when_read_first_are_precompiled(void **state) {
    (void)state;
    assert_preamble(
        "#ifndef A_H\n#define A_H\n#define tile KERF_VALUE_tile\n#define ROWS 2\n#include <cub/cub.cuh>\n#endif\n"
        "#ifndef __CUDACC_RTC__\n#include <thrust/sort.h>\n#endif\n#include <stdio.h>\n#include <mma.h>\n",
        "#define NDEBUG 1\n#include <cub/cub.cuh>\n#include <mma.h>\n");
    assert_preamble("#define CUB_WRAPPED_NAMESPACE mine\n#include <cub/cub.cuh>\n", "");
    assert_preamble("#define half my_half\n#include <cuda_fp16.h>\n", "");
    assert_preamble("#if tile > 2\n#include <cuda_fp16.h>\n#endif\n#include <mma.h>\n", "");
    assert_preamble("namespace mine {\n#include <cub/cub.cuh>\n}\n", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_reach_a_header_makes_it_part_of_the_space),
        cmocka_unit_test(only_a_definition_that_is_compiled_changes_the_hash),
        cmocka_unit_test(a_definitions_place_is_found_in_the_file_as_it_was_saved),
        cmocka_unit_test(any_text_can_be_read_and_rewritten),
        cmocka_unit_test(launches_that_differ_are_no_twins_though_one_binary_serves_both),
        cmocka_unit_test(small_floats_match_their_formats),
        cmocka_unit_test(a_log_tells_the_surroundings_from_the_program),
        cmocka_unit_test(a_binary_is_read_back_whole_or_not_at_all),
        cmocka_unit_test(only_headers_that_mean_the_same_when_read_first_are_precompiled),
        cmocka_unit_test(devices_are_chosen_from_a_list),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
