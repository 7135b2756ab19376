/* Which configuration a lookup gives at each of a grid of sizes. */
#pragma once

#include "tuner/formats/results.h"

/* Equal for the problems that share a map. */
uint64_t served_map_key(const db_problem *p);
/* Appends {"axes": [{"name", "lengths"}...], "configs": [TEXT...], "cells": [...], "rule"}, or null
 * unless the problem is current and has one size or two. A cell is null where no plan can be made,
 * else twice the index of its configuration, plus 1 if that is verified there. The first axis runs
 * fastest. */
bool served_map_write(const results *found, const result_problem *owner, text *out,
                      kerf_error *err);
