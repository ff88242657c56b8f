/* A policy with values for its parameters. */
#pragma once

#include <brigade/policy.h>

/* Checks both. NULL parameters mean the initial ones. `choice` changes only on success. */
enum brg_status brg_policy_choose(const struct brg_policy *policy, const double *parameters,
                                  struct brg_policy_choice *choice, struct brg_error *error);

/* The policy's name, and the parameters that differ from their initial values. */
void brg_policy_describe(const struct brg_policy_choice *choice, char *text, size_t capacity);
