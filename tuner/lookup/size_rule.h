/* The rule that chooses among a few configurations over a range of sizes: a small decision tree.
 * It only proposes. Whether a choice may be served is for offer.h to say. */
#pragma once

#include "db/db.h"
#include "tuner/lookup/likeness.h"

enum { MAX_RULE_CHOICES = 8, MAX_RULE_DEPTH = 5, MAX_RULE_NODES = (2 << MAX_RULE_DEPTH) - 1 };

/* Stored rules and generated headers hold these numbers. */
typedef enum rule_test {
    RULE_LEAF,
    RULE_LENGTH_BELOW,
    RULE_PRODUCT_BELOW, /* of all the lengths */
    RULE_LENGTH_IS_MULTIPLE,
    RULE_TEST_COUNT
} rule_test;

typedef struct rule_node {
    rule_test test;
    int axis;
    int64_t number; /* of a leaf, the index of its choice */
    int yes, no;    /* later nodes */
} rule_node;

/* A trial, by the JSON that the database files it under. */
typedef struct rule_choice {
    const char *size, *config;
} rule_choice;

typedef struct size_rule {
    size_range range;
    rule_choice choices[MAX_RULE_CHOICES];
    size_t choice_count;
    rule_node nodes[MAX_RULE_NODES];
    size_t node_count;
} size_rule;

bool rule_node_says_yes(const rule_node *node, const int64_t *lengths, size_t axes);
/* The index of the choice for these lengths. */
size_t rule_choose(const size_rule *rule, const int64_t *lengths, size_t axes);
/* Whether a choice is filed under that size; with a `config`, whether that one is. `rule` may be
 * NULL. */
bool rule_has_choice(const size_rule *rule, const char *size, const char *config);
/* Appends {"range", "parts": [{"sizes": WORDS, "config"}...]}, with a part for each leaf. */
void rule_describe(const size_rule *rule, const named_values *sizes, text *out);

/* What a rule is filed under. A later one replaces it. */
typedef struct rule_key {
    db_space space;
    const device_model *device;
    kerf_objective objective;
    const char *constants;
} rule_key;

rule_key rule_key_of(const space *s, const device_model *device, const char *constants);
bool rule_store(db *database, const rule_key *key, const named_values *sizes, const size_rule *rule,
                kerf_error *err);
/* *out is NULL if there is none, or if it is damaged. It lives in `memory`. */
bool rule_load(db *database, const rule_key *key, const named_values *sizes, arena *memory,
               const size_rule **out, kerf_error *err);
