#include "tuner/executor/protocol.h"

#include "base/hash.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

short_text protocol_version(void) {
    const size_t sizes[] = {
        REQUEST_BREAKDOWN,       sizeof(watch),          sizeof(devices_reply),
        sizeof(compile_reply),   sizeof(open_message),   sizeof(prepare_request),
        sizeof(measure_request), sizeof(measurement),    sizeof(program),
        sizeof(health_reply),    sizeof(breakdown_reply)};
    short_text version;
    snprintf(version.string, sizeof version.string, KERF_VERSION " (%08x)",
             (unsigned)hash_bytes(0, sizes, sizeof sizes));
    return version;
}

void message_expect(message *m) {
    text_clear(&m->bytes);
    m->bytes.failed = false;
    m->read = sizeof(message_header);
}

void message_start(message *m, request_kind kind, const void *body, size_t bytes) {
    message_expect(m);
    text_append(&m->bytes, &(message_header){.kind = kind}, sizeof(message_header));
    text_append(&m->bytes, body, bytes);
}

void message_add_string(message *m, const char *string) {
    text_append(&m->bytes, string, strlen(string) + 1);
}

void message_add_value(message *m, value v) {
    text_append(&m->bytes, &v, sizeof v);
    if (v.kind == VALUE_STRING)
        message_add_string(m, v.string);
}

bool message_seal(message *m) {
    if (m->bytes.failed || m->bytes.length > MESSAGE_MAX_BYTES)
        return false;
    uint32_t length = (uint32_t)m->bytes.length;
    memcpy(m->bytes.data + offsetof(message_header, length), &length, sizeof length);
    return true;
}

/* Until the header is in, it is all that is known to come. */
static message_header read_header(const message *m) {
    message_header header = {.length = sizeof header};
    if (m->bytes.length >= sizeof header)
        memcpy(&header, m->bytes.data, sizeof header);
    return header;
}

bool message_is_whole(const message *m) {
    return m->bytes.length == read_header(m).length;
}

request_kind message_kind(const message *m) {
    return (request_kind)read_header(m).kind;
}

bool message_receive_more(int socket, message *m) {
    char chunk[1 << 14];
    size_t length = read_header(m).length, left = length - m->bytes.length;
    if (length < m->bytes.length || length > MESSAGE_MAX_BYTES)
        return false;
    ssize_t got =
        TEMP_FAILURE_RETRY(recv(socket, chunk, left < sizeof chunk ? left : sizeof chunk, 0));
    if (got > 0)
        text_append(&m->bytes, chunk, (size_t)got);
    length = read_header(m).length;
    return got > 0 && !m->bytes.failed && length >= m->bytes.length && length <= MESSAGE_MAX_BYTES;
}

bool message_take(message *m, void *body, size_t bytes) {
    bool fits = m->read + bytes <= m->bytes.length;
    memset(body, 0, bytes);
    if (fits)
        memcpy(body, m->bytes.data + m->read, bytes);
    m->read += bytes;
    return fits;
}

const char *message_take_string(message *m) {
    const char *string = m->read < m->bytes.length ? m->bytes.data + m->read : "";
    m->read += strlen(string) + 1;
    return string;
}

value message_take_value(message *m) {
    value v;
    message_take(m, &v, sizeof v);
    if (v.kind == VALUE_STRING)
        v.string = message_take_string(m);
    return v;
}
