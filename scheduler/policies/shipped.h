/* The policies beside the default. Users reach them by name. */
#pragma once

#include <brigade/policy.h>

extern const struct brg_policy brg_policy_wake_all, brg_policy_wake_one, brg_policy_spin,
    brg_policy_steal_half, brg_policy_steal_one, brg_policy_oldest_first;
