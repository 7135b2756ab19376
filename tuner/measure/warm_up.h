/* A laptop's or a phone's clocks rise for a long while under load, and fall as soon as it ends. */
#pragma once

#include "tuner/measure/loaded_config.h"

/* Before a sample: runs the configuration until its time settles. That happens once in a process,
 * and again after each pause if the device was seen to speed up. */
bool warm_up(testbed *t, loaded_config *c, kerf_error *err);
