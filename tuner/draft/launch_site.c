#include "tuner/draft/launch_site.h"

#include "base/file.h"
#include "tuner/draft/syntax/parse.h"
#include "tuner/space/source.h"

enum { MOST_LINKS = 8 };

/* ---- Sites ---- */

static bool names_kernel(const token *chevrons, const char *kernel) {
    const token *t = chevrons - 1;
    for (int depth = token_is(t, ">"); depth > 0 && t->kind != TOKEN_END;) {
        t--;
        depth += token_is(t, ">") - token_is(t, "<");
        t -= depth == 0;
    }
    return token_is(t, kernel);
}

static bool read_chevrons(const host_file *f, const char *kernel, launch_site *site) {
    const token *end = site->place + 1;
    while (end < f->tokens.end &&
           !(token_is(end, ">") && token_is(end + 1, ">") && token_is(end + 2, ">")))
        end = token_skip(end);
    span_list items = parse_split(f->w, (span){site->place + 1, end});
    if (items.count < 2)
        return false;
    site->grid = items.items[0];
    site->block = items.items[1];
    site->shared = items.count > 2 ? items.items[2] : (span){end, end};
    site->is_wanted = names_kernel(site->place, kernel);
    return true;
}

/* The `k` of `k = clCreateKernel(program, "name", ...)`, or NULL. */
static const token *find_kernel_variable(const host_file *f, const char *literal) {
    for (const token *t = f->tokens.first; t < f->tokens.end; t++)
        if (token_is(t, "clCreateKernel") && token_is(t - 1, "=") && t[-2].kind == TOKEN_WORD &&
            span_mentions(token_inside(t + 1), literal))
            return t - 2;
    return NULL;
}

static bool read_enqueue(const host_file *f, const char *kernel, launch_site *site) {
    span_list items = parse_split(f->w, token_inside(site->place + 1));
    if (items.count < 6)
        return false;
    const char *literal = work_printf(f->w, "\"%s\"", kernel);
    const token *variable = find_kernel_variable(f, literal);
    site->grid = items.items[4];
    site->block = items.items[5];
    site->shared = (span){site->place, site->place};
    site->is_wanted = variable ? span_mentions(items.items[1], variable->text)
                               : span_mentions(f->tokens, literal);
    return true;
}

host_file host_file_read(workspace *w, const char *contents, backend_id backend,
                         const char *kernel) {
    char *code = (char *)work_printf(w, "%s", contents + bom_length(contents));
    code_clean(code);
    host_file f = {.w = w, .code = code, .tokens = tokens_read(w, code)};
    span scope = {f.tokens.first, f.tokens.first};
    for (const token *t = f.tokens.first; t < f.tokens.end; t++) {
        bool opens_function = token_is(t, "{") && token_is_among(t - 1, ") const noexcept");
        if (t >= scope.end && opens_function)
            scope = token_inside(t);
        launch_site site = {.place = t, .scope = scope};
        if (backend == BACKEND_CUDA
                ? token_is(t, "<<<") && read_chevrons(&f, kernel, &site)
                : token_is(t, "clEnqueueNDRangeKernel") && read_enqueue(&f, kernel, &site))
            LIST_ADD(w, f.sites, site);
    }
    return f;
}

bool launch_site_is_in(workspace *w, const char *path, backend_id backend, const char *kernel) {
    text contents = {0};
    kerf_error unread;
    file_read(path, SOURCE_MAX_BYTES, &contents, &unread);
    host_file f = host_file_read(w, work_take(w, &contents), backend, kernel);
    for (size_t i = 0; i < f.sites.count; i++)
        if (f.sites.items[i].is_wanted)
            return true;
    return false;
}

/* ---- Where a name gets its value ---- */

typedef struct setting {
    span value; /* empty where it is changed in another way */
    int axis;   /* or -1 for all of it */
    bool is_list, is_global;
} setting;

typedef LIST_OF(setting) setting_list;

static span rest_of_line(const host_file *f, const token *first) {
    const token *end = first;
    while (end < f->tokens.end && !end->starts_line)
        end++;
    return (span){first, end};
}

static bool is_in_a_launch(const host_file *f, const token *t) {
    for (size_t i = 0; i < f->sites.count; i++)
        if (t > f->sites.items[i].place && t < f->sites.items[i].block.end)
            return true;
    return false;
}

/* Whether `t`, in `dim3 a(1), b(2);`, is one of the names. */
static bool declares_dimensions(const token *t) {
    const token *start = t;
    while (start->kind != TOKEN_END && !token_is_among(start, "dim3 ; {"))
        start--;
    return token_is(start, "dim3") && token_is_among(t - 1, "dim3 ,") &&
           token_is_among(t + 1, "( {");
}

static bool read_setting(const host_file *f, const token *t, setting *out) {
    *out = (setting){.value = {t, t}, .axis = -1};
    if (token_is(t - 1, "define") && token_is(t - 2, "#")) {
        out->value = rest_of_line(f, t + 1);
        return true;
    }
    if ((out->is_list = declares_dimensions(t))) {
        out->value = token_inside(t + 1);
        return true;
    }
    const token *next = t + 1;
    bool is_declared = t[-1].kind == TOKEN_WORD;
    if (token_is(next, "[")) {
        bool is_real;
        out->axis = is_declared || next[1].kind != TOKEN_NUMBER
                        ? -1
                        : (int)token_number(next + 1, &is_real);
        next = token_skip(next);
    } else if (token_is(next, ".") && token_is_among(next + 1, "x y z")) {
        out->axis = *next[1].text - 'x';
        next += 2;
    }
    if (token_is(next, "="))
        out->value = (span){next + 1, span_find((span){next + 1, f->tokens.end}, "; , ) }")};
    return token_is_among(next, "= += -= *= /= <<= ++ --") || token_is_among(t - 1, "++ --") ||
           (token_is(t - 1, "&") && token_is_among(t - 2, "( ,") && !is_in_a_launch(f, t));
}

/* Those in the site's function, or else those outside all functions. */
static setting_list find_settings(const host_file *f, const launch_site *site, const char *name) {
    setting_list found = {0};
    setting own;
    for (const token *t = site->scope.first; t < site->scope.end; t++)
        if (token_is(t, name) && !token_is_among(t - 1, ". -> define") && read_setting(f, t, &own))
            LIST_ADD(f->w, found, own);
    bool is_local = found.count;
    const token *function_end = f->tokens.first;
    for (const token *t = f->tokens.first; !is_local && t < f->tokens.end; t++) {
        if (t >= function_end && token_is(t, "{") && token_is(t - 1, ")"))
            function_end = token_skip(t);
        if (token_is(t, name) && (t >= function_end || token_is(t - 1, "define")) &&
            read_setting(f, t, &own)) {
            own.is_global = true;
            LIST_ADD(f->w, found, own);
        }
    }
    work_spend(f->w, (size_t)(f->tokens.end - f->tokens.first) / 8);
    return found;
}

/* ---- The block's number ---- */

typedef struct number_search {
    const host_file *f;
    const launch_site *site;
    string_list ends, *names;
} number_search;

static span without_wrapping(span e) {
    for (;;) {
        bool is_bracketed = token_is(e.first, "(") && e.first < e.end;
        if (token_is(e.first, "&"))
            e.first++;
        else if (is_bracketed && token_skip(e.first) == e.end)
            e = token_inside(e.first);
        else if (is_bracketed && token_is_among(e.first + 1, "size_t int unsigned const"))
            e.first = token_skip(e.first);
        else
            return e;
    }
}

static const token *find_number(number_search *s, span e, size_t axis, int links);

static const token *find_in_list(number_search *s, span list, size_t axis, int links) {
    span_list items = parse_split(s->f->w, list);
    return axis < items.count ? find_number(s, items.items[axis], 0, links + 1) : NULL;
}

static const token *find_behind_name(number_search *s, const token *name, size_t axis, int links) {
    work_add_once(s->f->w, s->names, name->text);
    if (name_index(name->text, s->ends.items, s->ends.count) >= 0)
        return name;
    setting_list settings = find_settings(s->f, s->site, name->text);
    const setting *only = NULL;
    for (size_t i = 0; i < settings.count; i++) {
        if (settings.items[i].axis >= 0 && settings.items[i].axis != (int)axis)
            continue;
        if (only)
            return NULL;
        only = &settings.items[i];
    }
    if (only && only->is_list)
        return find_in_list(s, only->value, axis, links);
    return only ? find_number(s, only->value, only->axis < 0 ? axis : 0, links + 1) : NULL;
}

static const token *find_number(number_search *s, span e, size_t axis, int links) {
    e = without_wrapping(e);
    const token *list = e.first + token_is(e.first, "dim3");
    if (links > MOST_LINKS || e.first >= e.end)
        return NULL;
    if (list < e.end && token_is_among(list, "( {") && token_skip(list) == e.end)
        return find_in_list(s, token_inside(list), axis, links);
    if (e.end != e.first + 1)
        return NULL;
    if (e.first->kind == TOKEN_NUMBER)
        return axis == 0 ? e.first : NULL;
    return e.first->kind == TOKEN_WORD ? find_behind_name(s, e.first, axis, links) : NULL;
}

const token *launch_site_find_number(const host_file *f, const launch_site *site, size_t axis,
                                     string_list ends, string_list *names) {
    return find_number(&(number_search){f, site, ends, names}, site->block, axis, 0);
}

/* ---- What else depends on it ---- */

typedef bool token_test(const token *t, const void *context);

/* Among the expression's tokens, and those of the values of its names. */
static bool leads_to(const host_file *f, const launch_site *site, span e, token_test *test,
                     const void *context, map *seen) {
    for (const token *t = e.first; t < e.end; t++) {
        if (test(t, context))
            return true;
        if (t->kind != TOKEN_WORD || token_is_among(t - 1, ". ->") || map_get_name(seen, t->text))
            continue;
        work_put_name(f->w, seen, t->text, t);
        setting_list settings = find_settings(f, site, t->text);
        for (size_t i = 0; i < settings.count; i++)
            if (leads_to(f, site, settings.items[i].value, test, context, seen))
                return true;
    }
    return false;
}

static bool is_among_names(const token *t, const void *names) {
    const string_list *list = names;
    return name_index(t->text, list->items, list->count) >= 0;
}

bool launch_site_follows(const host_file *f, const launch_site *site, span expression,
                         string_list names) {
    return leads_to(f, site, expression, is_among_names, &names, work_map(f->w));
}

static bool is_sign_of_rounding_up(const token *t, const void *unused) {
    (void)unused;
    bool adds_one = token_is_among(t, "- +") && token_is(t + 1, "1") &&
                    (token_is(t + 2, ")") ? token_is(t + 3, "/") : token_is(t - 2, "/"));
    return adds_one || token_is(t, "%") ||
           (token_is(t + 1, "(") &&
            name_has_part(t->text, "ceil ceilf cdiv ceildiv up divup roundup"));
}

bool launch_site_rounds_up(const host_file *f, const launch_site *site, span expression) {
    return leads_to(f, site, expression, is_sign_of_rounding_up, NULL, work_map(f->w));
}

static bool device_code_mentions(const host_file *f, const char *name) {
    for (const token *t = f->tokens.first; t < f->tokens.end; t++) {
        if (!token_is_among(t, "__global__ __device__"))
            continue;
        const token *end = token_skip(span_find((span){t, f->tokens.end}, "{ ;"));
        if (span_mentions((span){t, end}, name))
            return true;
    }
    return false;
}

bool launch_site_shares(const host_file *f, const launch_site *site, string_list names) {
    string_list globals = {0};
    for (size_t i = 0; i < names.count; i++) {
        setting_list settings = find_settings(f, site, names.items[i]);
        if (!settings.count || !settings.items->is_global)
            continue;
        if (device_code_mentions(f, names.items[i]))
            return true;
        LIST_ADD(f->w, globals, names.items[i]);
    }
    for (size_t i = 0; i < f->sites.count; i++) {
        const launch_site *other = &f->sites.items[i];
        string_list visible = other->scope.first == site->scope.first ? names : globals;
        if (!other->is_wanted && (launch_site_follows(f, other, other->block, visible) ||
                                  launch_site_follows(f, other, other->grid, visible)))
            return true;
    }
    return false;
}
