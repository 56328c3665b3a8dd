#include "capi/status.h"

#include <exception>

namespace tutti::capi {
namespace {

// Holding the exception keeps its text alive, where a copy could fail for want of memory.
// NOLINTNEXTLINE(bugprone-throw-keyword-missing)
thread_local std::exception_ptr last_exception;
thread_local const char* last_message = "";

tutti_status noted(tutti_status status, const char* message) {
  last_message = message;
  return status;
}

}  // namespace

tutti_status status_of_exception() noexcept try {
  last_exception = std::current_exception();
  throw;
} catch (const InputError& error) {
  return noted(TUTTI_BAD_ARGUMENT, error.what());
} catch (const std::invalid_argument& error) {
  return noted(TUTTI_BAD_ARGUMENT, error.what());
} catch (const OutOfMemory& error) {
  return noted(TUTTI_OUT_OF_MEMORY, error.what());
} catch (const std::bad_alloc& error) {
  return noted(TUTTI_OUT_OF_MEMORY, error.what());
} catch (const std::exception& error) {
  return noted(TUTTI_FAILURE, error.what());
} catch (...) {
  return noted(TUTTI_FAILURE, "an unknown failure");
}

}  // namespace tutti::capi

const char* tutti_last_error() { return tutti::capi::last_message; }

const char* tutti_version() { return TUTTI_VERSION; }
