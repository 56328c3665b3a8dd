#include "real_time_watch.h"

#include <dlfcn.h>
#include <pthread.h>

#include <thread>

namespace {

thread_local tutti::test::RealTimeFaults* watched = nullptr;

void count_allocation() {
  if (watched != nullptr) ++watched->allocations;
}

template <class Lock>
int count_and_take(const char* function, Lock* lock) {
  if (watched != nullptr) ++watched->locks;
  return reinterpret_cast<int (*)(Lock*)>(::dlsym(RTLD_NEXT, function))(lock);
}

}  // namespace

// NOLINTBEGIN: the names are glibc's
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* memory);

void* malloc(std::size_t size) { return count_allocation(), __libc_malloc(size); }
void* calloc(std::size_t count, std::size_t size) {
  return count_allocation(), __libc_calloc(count, size);
}
void* realloc(void* memory, std::size_t size) {
  return count_allocation(), __libc_realloc(memory, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) {
  return count_allocation(), __libc_memalign(alignment, size);
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
void free(void* memory) {
  if (memory != nullptr) count_allocation();
  __libc_free(memory);
}
int pthread_mutex_lock(pthread_mutex_t* lock) { return count_and_take("pthread_mutex_lock", lock); }
int pthread_rwlock_rdlock(pthread_rwlock_t* lock) {
  return count_and_take("pthread_rwlock_rdlock", lock);
}
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) {
  return count_and_take("pthread_rwlock_wrlock", lock);
}
}
#pragma GCC visibility pop
// NOLINTEND

tutti::test::RealTimeFaults tutti::test::faults_of(const std::function<void()>& work) {
  RealTimeFaults faults;
  std::thread([&] {
    watched = &faults;
    work();
    watched = nullptr;
  }).join();
  return faults;
}
