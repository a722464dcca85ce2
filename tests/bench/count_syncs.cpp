// Preloaded into spillway. Writes a byte to descriptor 3 for each sync of a file or a directory.

#include <sys/syscall.h>
#include <unistd.h>

namespace {

int counted(long call, int descriptor) {
  constexpr int tally = 3;
  return ::write(tally, "s", 1) == 1 ? static_cast<int>(::syscall(call, descriptor)) : -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int fsync(int descriptor) {
  return counted(SYS_fsync, descriptor);
}

extern "C" int fdatasync(int descriptor) {
  return counted(SYS_fdatasync, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
