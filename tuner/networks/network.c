#include "tuner/networks/network.h"

#include "base/hash.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DARKNET_BYTES = 16 << 20, MAX_NAME_BYTES = 60, LAYER_SETTINGS = 11 };

/* For a terminal and a table: the end of a long name, in printable ASCII. */
static const char *tidy_name(arena *memory, const char *name) {
    size_t length = strlen(name);
    char *copy =
        arena_string(memory, name + (length > MAX_NAME_BYTES ? length - MAX_NAME_BYTES : 0));
    for (char *at = copy; at && *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return copy;
}

/* Sets *place to where the key is in its list. That is `count` for a new one. */
static bool find_place(network *all, uint64_t key, size_t count, size_t *place) {
    const size_t *known = map_get(&all->places, key);
    *place = known ? *known : count;
    size_t *kept = known ? NULL : arena_copy(all->memory, place, sizeof *place);
    return known || (kept && map_put(&all->places, key, kept));
}

bool network_leave_out(network *all, const char *kind, const char *layer, const char *cause,
                       kerf_error *err) {
    size_t place;
    if (!find_place(all, hash_string(hash_string(1, kind), cause), all->other_count, &place))
        return fail_memory(err);
    if (place == all->other_count) {
        left_out added = {tidy_name(all->memory, kind), arena_string(all->memory, cause),
                          tidy_name(all->memory, layer), 0};
        all->others = arena_grow(all->memory, all->others, all->other_count, sizeof added);
        if (!all->others || !added.kind || !added.cause || !added.first_layer)
            return fail_memory(err);
        all->others[all->other_count++] = added;
    }
    all->others[place].count++;
    return true;
}

static void set(named_values *settings, const char *name, double number) {
    settings->items[settings->count++] =
        (named_value){.name = name, .value = value_from_number(number)};
}

/* What has conv2d's own value is left unsaid, so that equal layers share their results. */
static bool describe_layer(arena *memory, const convolution *c, named_values *out) {
    if (!(out->items = arena_array(memory, LAYER_SETTINGS, sizeof *out->items)))
        return false;
    set(out, "width", c->length[1]);
    set(out, "height", c->length[0]);
    set(out, "channels", c->channels);
    set(out, "filters", c->filters);
    set(out, "KERNEL_SIZE", c->size[0]);
    set(out, "STRIDE", c->stride[0]);
    set(out, "DILATION", c->dilation[0]);
    set(out, "GROUPS", c->groups);
    set(out, "BATCH", c->batch);
    if (c->pad[0] != floor(c->size[0] / 2) * c->dilation[0])
        set(out, "PADDING", c->pad[0]);
    if (c->pad_end[0] != c->pad[0])
        set(out, "END_PADDING", c->pad_end[0]);
    return true;
}

static const char *find_obstacle(const convolution *c) {
    if (c->size[0] != c->size[1])
        return "conv2d's filters are square";
    if (c->stride[0] != c->stride[1] || c->dilation[0] != c->dilation[1] ||
        c->pad[0] != c->pad[1] || c->pad_end[0] != c->pad_end[1])
        return "conv2d has one stride, dilation and padding for both axes";
    return c->length[0] < 1 || c->length[1] < 1 || c->channels < 1 ? "its input is empty" : NULL;
}

bool network_add(network *all, const char *kind, const char *layer, const convolution *c,
                 kerf_error *err) {
    if (find_obstacle(c))
        return network_leave_out(all, kind, layer, find_obstacle(c), err);
    suite *list = &all->convolutions;
    size_t place;
    if (!find_place(all, hash_bytes(0, c, sizeof *c), list->count, &place))
        return fail_memory(err);
    if (place == NETWORK_MAX_CONVOLUTIONS)
        return fail_input(err, "it has more distinct convolutions than the limit of %d",
                          NETWORK_MAX_CONVOLUTIONS);
    if (place == list->count) {
        suite_entry added = {.name = tidy_name(all->memory, layer)};
        list->entries = arena_grow(all->memory, list->entries, list->count, sizeof added);
        if (!list->entries || !added.name || !describe_layer(all->memory, c, &added.settings))
            return fail_memory(err);
        list->entries[list->count++] = added;
    }
    list->entries[place].weight++;
    return true;
}

void network_describe(const network *in, text *out) {
    double count = 0;
    for (size_t i = 0; i < in->convolutions.count; i++)
        count += in->convolutions.entries[i].weight;
    text_printf(out, "%.0f convolution%s, %zu distinct", count, plural((size_t)count),
                in->convolutions.count);
    const char *separator = ". Left out: ";
    for (const left_out *own = in->others; own < in->others + in->other_count; own++) {
        if (*own->cause)
            continue;
        text_printf(out, "%s%zu %s", separator, own->count, own->kind);
        separator = ", ";
    }
    for (const left_out *own = in->others; own < in->others + in->other_count; own++)
        if (*own->cause)
            text_printf(out, "\n  Left out: %zu %s (%s%s), since %s", own->count, own->kind,
                        own->first_layer, own->count > 1 ? " and later" : "", own->cause);
}

static bool read_darknet(const uint8_t *data, size_t bytes, network *out, kerf_error *err) {
    if (bytes > MAX_DARKNET_BYTES)
        return fail_input(err, "it is longer than the limit of %d bytes for a Darknet file",
                          MAX_DARKNET_BYTES);
    char *source = strndup((const char *)data, bytes);
    bool ok = source ? darknet_read(source, out, err) : fail_memory(err);
    free(source);
    return ok;
}

static bool starts_with(const uint8_t *data, size_t bytes, const char *start) {
    return bytes >= strlen(start) && memcmp(data, start, strlen(start)) == 0;
}

static bool read_by_content(const uint8_t *data, size_t bytes, const char *path, network *out,
                            kerf_error *err) {
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    if (starts_with(data, bytes, "version https://git-lfs"))
        return fail_input(err, "this is a Git LFS pointer, and not the model; run git lfs pull");
    if (starts_with(data, bytes, "\x08") || strcasecmp(extension, ".onnx") == 0) /* ir_version */
        return onnx_read(data, bytes, out, err);
    if (starts_with(data, bytes, "\xFF\xFE") || starts_with(data, bytes, "\xFE\xFF"))
        return fail_input(err, "it is UTF-16; save it as UTF-8");
    if (memchr(data, '\0', bytes))
        return fail_input(
            err, "it is neither a Darknet .cfg nor an ONNX model; export other kinds to ONNX");
    return read_darknet(data, bytes, out, err);
}

bool network_parse(const uint8_t *data, size_t bytes, const char *path, network *out,
                   kerf_error *err) {
    bool ok = read_by_content(data, bytes, path, out, err);
    map_free(&out->places);
    if (ok && out->convolutions.count == 0) {
        text found = {0};
        network_describe(out, &found);
        ok = fail_input(err, "it has nothing for conv2d to tune: %s", text_string(&found));
        text_free(&found);
    }
    return ok || fail_at(err, "%s", path);
}

/* Mapped, since most of a model is weights that are never looked at. */
bool network_read(const char *path, network *out, kerf_error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_input(err, "cannot read %s: %m", path);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return fail_input(err, "%s is %s", path, S_ISREG(status.st_mode) ? "empty" : "not a file");
    size_t bytes = (size_t)status.st_size;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    void *data = file < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    bool ok = data == MAP_FAILED ? fail_input(err, "cannot read %s: %m", path)
                                 : network_parse(data, bytes, path, out, err);
    if (data != MAP_FAILED)
        munmap(data, bytes);
    if (file >= 0)
        close(file);
    return ok;
}
