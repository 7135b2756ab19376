#include "tuner/networks/protobuf.h"

enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };

static bool give_up(message *m) {
    *m->is_damaged = true;
    m->at = m->end;
    return false;
}

bool message_take_varint(message *m, uint64_t *out) {
    *out = 0;
    if (m->at == m->end)
        return false;
    for (int shift = 0; shift < 64 && m->at < m->end; shift += 7) {
        uint8_t byte = *m->at++;
        *out |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return give_up(m);
}

bool message_next(message *m, field *out) {
    uint64_t key, length = 0;
    if (!message_take_varint(m, &key))
        return false;
    uint64_t kind = key & 7;
    *out = (field){.number = key >> 3, .is_varint = kind == VARINT};
    if (kind == VARINT)
        return (out->number && message_take_varint(m, &out->varint)) || give_up(m);
    if (kind == FIXED_32 || kind == FIXED_64)
        length = kind == FIXED_32 ? 4 : 8;
    else if (kind != DELIMITED || !message_take_varint(m, &length))
        return give_up(m);
    if (length > message_length(*m))
        return give_up(m);
    out->bytes = (message){m->at, m->at + length, m->is_damaged};
    m->at += length;
    return true;
}

bool message_find(message *m, uint64_t number, field *out) {
    while (message_next(m, out))
        if (out->number == number)
            return true;
    return false;
}

field message_get(message m, uint64_t number) {
    field found;
    return message_find(&m, number, &found) ? found : (field){0};
}
