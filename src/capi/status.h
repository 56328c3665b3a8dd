// Keeps exceptions from reaching a C caller.
#pragma once

#include "capi/tutti.h"
#include "core/error.h"

namespace tutti::capi {

/// Within a handler: keeps the exception's message for `tutti_last_error`.
tutti_status status_of_exception() noexcept;

template <class Call>
tutti_status guarded(const Call& call) noexcept try {
  call();
  return TUTTI_OK;
} catch (...) {
  return status_of_exception();
}

template <class T>
T* given(const char* name, T* pointer) {
  if (pointer == nullptr) throw InputError("{} is a null pointer", name);
  return pointer;
}

}  // namespace tutti::capi
