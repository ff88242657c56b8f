/* Measures this machine's costs, and prints them as flags for `brigade sim`. */
#pragma once

#include "tools/trial/request.h"

void calibrate(const struct request *request);
