/* The expression parser and evaluator. */
#include "tests/fuzz/fuzz.h"
#include "tuner/space/expr.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const expr_name names[] = {
        {"a", 0, NULL}, {"b", 1, NULL}, {"x", 2, NULL}, {"s", 3, NULL}, {"unset", 4, NULL}};
    const value slots[] = {
        value_int(7), value_int(INT64_MIN), value_real(-2.5), value_string("cuda"), {0}};
    char *source = ended_copy(data, size);
    arena memory = {0};
    kerf_error err = {0};
    value result;
    int64_t count;
    const expr *e = expr_compile(&memory, source, (expr_scope){names, COUNT_OF(names)}, &err);
    if (!e || !expr_eval(e, slots, &memory, &result, &err))
        require_refusal(&err);
    else if (value_is_number(result) && expr_count(e, slots, 1, &count, &err))
        require(count >= 1 && (double)count == value_number(result));
    arena_free(&memory);
    free(source);
    return 0;
}
