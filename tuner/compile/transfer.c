#include "tuner/compile/transfer.h"

#include "base/hash.h"

void program_write(const program *source, text *out) {
    const char *const strings[] = {source->source_name, source->source,  source->prologue,
                                   source->options,     source->kernels, source->symbols,
                                   source->blocks};
    const uint64_t numbers[] = {source->source_hash, source->compiler};
    text_append(out, numbers, sizeof numbers);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        text_append(out, strings[i], strlen(strings[i]) + 1);
}

bool program_read(const char *bytes, size_t length, program *out) {
    const char **strings[] = {&out->source_name, &out->source,  &out->prologue, &out->options,
                              &out->kernels,     &out->symbols, &out->blocks};
    uint64_t numbers[2];
    size_t at = sizeof numbers;
    if (length < at)
        return false;
    memcpy(numbers, bytes, at);
    if (numbers[1] >= COMPILER_CHOICE_COUNT)
        return false;
    out->source_hash = numbers[0];
    out->compiler = (compiler_choice)numbers[1];
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *end = memchr(bytes + at, '\0', length - at);
        if (!end)
            return false;
        *strings[i] = bytes + at;
        at = (size_t)(end + 1 - bytes);
    }
    return true;
}

uint64_t program_hash(const program *source) {
    const char *const parts[] = {source->prologue, source->options, source->kernels,
                                 source->symbols};
    uint64_t hash = hash_number(source->source_hash, source->compiler);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_string(hash, parts[i]);
    return hash;
}

/* Each part follows its length, and a checksum of them all ends the bytes. */
static const size_t BINARY_PARTS[] = {offsetof(binary, code),    offsetof(binary, entries),
                                      offsetof(binary, options), offsetof(binary, compiler),
                                      offsetof(binary, note),    offsetof(binary, portable)};

void binary_write(const binary *code, uint64_t key, text *out) {
    size_t start = out->length;
    for (size_t i = 0; i < COUNT_OF(BINARY_PARTS); i++) {
        const text *part = (const text *)((const char *)code + BINARY_PARTS[i]);
        uint64_t length = part->length;
        text_append(out, &length, sizeof length);
        text_append(out, text_string(part), length);
        out->failed |= part->failed;
    }
    uint64_t checksum = out->failed ? 0 : hash_bytes(key, out->data + start, out->length - start);
    text_append(out, &checksum, sizeof checksum);
}

static bool read_parts(const char *at, const char *end, binary *out) {
    for (size_t i = 0; i < COUNT_OF(BINARY_PARTS); i++) {
        text *part = (text *)((char *)out + BINARY_PARTS[i]);
        uint64_t length;
        if ((size_t)(end - at) < sizeof length)
            return false;
        memcpy(&length, at, sizeof length);
        at += sizeof length;
        if (length > (size_t)(end - at))
            return false;
        text_append(part, at, length);
        at += length;
        if (part->failed)
            return false;
    }
    return true;
}

bool binary_read(const char *bytes, size_t length, uint64_t key, binary *out) {
    uint64_t checksum;
    if (length < sizeof checksum)
        return false;
    length -= sizeof checksum;
    memcpy(&checksum, bytes + length, sizeof checksum);
    if (checksum == hash_bytes(key, bytes, length) && read_parts(bytes, bytes + length, out))
        return true;
    binary_free(out);
    return false;
}

bool binary_copy(const binary *code, binary *out) {
    text bytes = {0};
    binary_write(code, 0, &bytes);
    bool ok = !bytes.failed && binary_read(bytes.data, bytes.length, 0, out);
    text_free(&bytes);
    return ok;
}

uint64_t binary_hash(const binary *code) {
    uint64_t hash = hash_bytes(0, text_string(&code->code), code->code.length);
    return hash_string(hash, text_string(&code->options));
}
