#include "tuner/worker/protocol.h"

#include "base/must.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

void message_start(message *m, request_kind kind, const void *body, size_t bytes) {
    text_clear(&m->bytes);
    text_append(&m->bytes, &kind, sizeof kind);
    text_append(&m->bytes, body, bytes);
}

void message_add_string(message *m, const char *string) {
    text_append(&m->bytes, string, strlen(string) + 1);
}

static bool send_all(int socket, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket, (const char *)data + done, bytes - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

bool message_send(int socket, const message *m) {
    must_succeed(!m->bytes.failed);
    return send_all(socket, &m->bytes.length, sizeof m->bytes.length) &&
           send_all(socket, m->bytes.data, m->bytes.length);
}

bool message_receive(int socket, message *m, request_kind *kind) {
    size_t length;
    if (TEMP_FAILURE_RETRY(recv(socket, &length, sizeof length, MSG_WAITALL)) != sizeof length)
        return false;
    text_clear(&m->bytes);
    for (char chunk[1 << 14]; m->bytes.length < length;) {
        size_t left = length - m->bytes.length;
        ssize_t got =
            TEMP_FAILURE_RETRY(recv(socket, chunk, left < sizeof chunk ? left : sizeof chunk, 0));
        if (got <= 0)
            return false;
        text_append(&m->bytes, chunk, (size_t)got);
        must_succeed(!m->bytes.failed);
    }
    m->read = 0;
    message_take(m, kind, sizeof *kind);
    return true;
}

void message_take(message *m, void *body, size_t bytes) {
    memset(body, 0, bytes);
    if (m->read + bytes <= m->bytes.length)
        memcpy(body, m->bytes.data + m->read, bytes);
    m->read += bytes;
}

const char *message_take_string(message *m) {
    const char *string = m->read < m->bytes.length ? m->bytes.data + m->read : "";
    m->read += strlen(string) + 1;
    return string;
}
