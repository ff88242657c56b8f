/* All that a binding needs, except <brigade/trace_loop.h>. */
#pragma once

#include <brigade/binding.h>
#include <brigade/conservative.h>
#include <brigade/heap.h>
#include <brigade/mutator.h>
#include <brigade/pacing.h>
#include <brigade/plan.h>
#include <brigade/profile.h>
#include <brigade/refs.h>
#include <brigade/roots.h>
#include <brigade/tracing.h>
#include <brigade/visit.h>
