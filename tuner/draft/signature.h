/* A kernel's signature as JSON. kerf_signature() describes it. */
#pragma once

#include "tuner/draft/reading.h"

const char *signature_json(const reading *r);
