/* All that a binding needs, except <brigade/trace_loop.h>. */
#pragma once

#include <brigade/binding.h>
#include <brigade/heap.h>
#include <brigade/mutator.h>
#include <brigade/tracing.h>
#include <brigade/visit.h>
