#include "tests/pacing/thrower.h"

#include <stdexcept>

void throw_exception() { throw std::runtime_error("the load failed"); }

bool catch_exception(void (*body)(void *data), void *data) {
  try {
    body(data);
  } catch (const std::runtime_error &) {
    return true;
  }
  return false;
}
