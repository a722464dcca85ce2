// Preloaded into a daemon, this makes its disk slow. See disk_stall.hpp.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace {

using std::chrono::milliseconds;

// The control file holds the two delays in this order.
enum class Call { write, sync };

// With bare system calls, so that a sanitizer sees no descriptor come and go.
milliseconds delay_of(Call call) {
  const char* path = std::getenv("DISK_STALL_FILE");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  const long file = path == nullptr ? -1 : ::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 64> text{};
  ::syscall(SYS_read, file, text.data(), text.size() - 1);
  ::syscall(SYS_close, file);
  char* rest = nullptr;
  const long write_ms = std::strtol(text.data(), &rest, 10);
  return milliseconds(call == Call::write ? write_ms : std::strtol(rest, nullptr, 10));
}

// Waits out the delay, and returns the real function.
template <class Function>
Function* stalled(Call call, const char* name) {
  const auto began = std::chrono::steady_clock::now();
  while (std::chrono::steady_clock::now() - began < delay_of(call)) {
    std::this_thread::sleep_for(milliseconds(5));
  }
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return stalled<decltype(pwrite)>(Call::write, "pwrite")(file, bytes, size, offset);
}

int fdatasync(int file) {
  return stalled<decltype(fdatasync)>(Call::sync, "fdatasync")(file);
}

int fsync(int file) {
  return stalled<decltype(fsync)>(Call::sync, "fsync")(file);
}

// AddressSanitizer would else refuse to run behind a preloaded library.
const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
