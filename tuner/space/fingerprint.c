#include "tuner/space/fingerprint.h"

#include "base/hash.h"

static uint64_t hash_expr(uint64_t hash, const expr *e) {
    return hash_number(hash, e ? e->hash : 0);
}

/* For a key that the first release lacked. */
static uint64_t hash_if_given(uint64_t hash, const char *key, const expr *e) {
    return e ? hash_expr(hash_string(hash, key), e) : hash;
}

static uint64_t hash_exprs(uint64_t hash, expr_list list) {
    for (size_t i = 0; i < list.count; i++)
        hash = hash_expr(hash, list.items[i]);
    return hash_number(hash, list.count);
}

static uint64_t hash_names(uint64_t hash, named_values list) {
    for (size_t i = 0; i < list.count; i++)
        hash = hash_expr(hash_string(hash, list.items[i].name), list.items[i].formula);
    return hash_number(hash, list.count);
}

static uint64_t hash_argument(uint64_t hash, const argument *arg) {
    const uint64_t fields[] = {arg->kind, arg->buffer, arg->type_name ? 0 : arg->type,
                               arg->field_count};
    hash = hash_expr(hash_bytes(hash, fields, sizeof fields), arg->value);
    hash = hash_if_given(hash, "type", arg->type_name);
    if (arg->kind > ARG_NULL) {
        const sampling *s = &arg->sampling;
        const uint64_t settings[] = {s->address, s->linear, s->normalised, s->as_float};
        hash = hash_exprs(hash_bytes(hash, settings, sizeof settings), arg->box);
    }
    for (size_t i = 0; i < arg->field_count; i++)
        hash = hash_argument(hash, &arg->fields[i]);
    return hash;
}

/* A condition that the back end alone settles counts as its answer, so that one back end's steps
 * can be added or edited without making the other's results stale. */
uint64_t fingerprint_steps(uint64_t hash, const step_list *steps, backend_id backend) {
    value backend_alone[SLOT_COUNT] = {[SLOT_BACKEND] = value_string(BACKEND_NAMES[backend])};
    size_t count = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const step *s = &steps->items[i];
        kerf_error needs_more;
        bool runs = true,
             is_settled = !s->when || expr_test(s->when, backend_alone, &runs, &needs_more);
        if (is_settled && !runs)
            continue;
        const uint64_t fields[] = {s->kind, s->buffer, s->other,
                                   s->source ? s->source->code_hash : 0};
        hash = hash_string(hash_bytes(hash, fields, sizeof fields), s->kernel ? s->kernel : "");
        hash = s->index ? hash_string(hash, s->index) : hash;
        hash =
            hash_expr(hash_expr(hash_expr(hash, is_settled ? NULL : s->when), s->shared), s->value);
        hash = hash_exprs(hash_exprs(hash_names(hash, s->defines), s->block), s->grid);
        hash = s->cluster.count ? hash_exprs(hash_string(hash, "cluster"), s->cluster) : hash;
        hash = hash_if_given(hash, "driver_block", s->driver_block);
        hash = s->cooperative ? hash_string(hash, "cooperative") : hash;
        hash = fingerprint_steps(hash_argument(hash, &s->args), &s->body, backend);
        count++;
    }
    return hash_number(hash, count);
}

uint64_t fingerprint_fill(uint64_t hash, const fill *f) {
    const uint64_t fields[] = {f->kind, f->sorted, f->normalise};
    hash = hash_expr(hash_expr(hash_bytes(hash, fields, sizeof fields), f->first), f->second);
    hash = hash_string(hash, f->path ? f->path : "");
    return f->data ? hash_bytes(hash, f->data, f->data_bytes) : hash;
}

/* A result's key leaves these values out, so other values would change what the key means. */
static uint64_t hash_optional_values(uint64_t hash, const space *s) {
    short_text digits;
    for (size_t i = s->first_optional; i < s->constants.count; i++)
        hash = hash_string(hash, value_text(s->constants.items[i].value, &digits));
    return hash;
}

uint64_t fingerprint_space(const space *s) {
    uint64_t hash = 0; /* a sum first, since the order of parameters means nothing */
    for (size_t i = 0; i < s->parameter_count - (s->pipelined ? 2 : 0); i++)
        hash += hash_string(0, s->parameters[i].name);
    hash = hash_exprs(hash_names(hash_names(hash, s->sizes), s->constants), s->options);
    hash = hash_optional_values(hash, s);
    hash = s->compiler == COMPILER_NVCC ? hash_string(hash, "nvcc") : hash;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        const uint64_t fields[] = {b->type_name ? b->type_name->hash : b->type, b->role};
        hash = hash_exprs(hash_bytes(hash, fields, sizeof fields), b->shape);
        hash = hash_if_given(hash, "pitch", b->pitch);
        if (b->pointer_count)
            hash = hash_bytes(hash, b->pointers, b->pointer_count * sizeof *b->pointers);
        if (b->role == ROLE_TABLE)
            hash = hash_string(fingerprint_fill(hash, &b->fill), b->symbol ? b->symbol : "");
    }
    hash = hash_if_given(hash, "align", s->band_alignment);
    return fingerprint_steps(hash_number(hash_expr(hash, s->halo), s->split), &s->steps,
                             s->backend);
}
