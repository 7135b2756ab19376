/* Protocol Buffers' wire format, read in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct message {
    const uint8_t *at, *end;
    bool *is_damaged; /* shared by all the messages of a file */
} message;

typedef struct field {
    uint64_t number;
    bool is_varint;
    uint64_t varint;
    message bytes; /* of any other kind: a message, a string, or numbers of a fixed width */
} field;

/* Takes the next field. False at the end, and at damage. */
bool message_next(message *m, field *out);
/* Takes fields up to the next of that number. */
bool message_find(message *m, uint64_t number, field *out);
/* The first field of that number; all zeros, and so an empty message, if there is none. */
field message_get(message m, uint64_t number);
/* Takes one of a packed list. */
bool message_take_varint(message *m, uint64_t *out);

static inline size_t message_length(message m) {
    return m.at ? (size_t)(m.end - m.at) : 0;
}
