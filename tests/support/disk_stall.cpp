#include "support/disk_stall.hpp"

namespace spillway::test {

ProcessOptions DiskStall::applied_to(ProcessOptions options) const {
  options.environment.insert({{"LD_PRELOAD", SPILLWAY_DISK_STALL}, {"DISK_STALL_FILE", control_file_}});
  return options;
}

void DiskStall::set(std::chrono::milliseconds write, std::chrono::milliseconds sync) const {
  write_file(control_file_, std::to_string(write.count()) + " " + std::to_string(sync.count()));
}

}  // namespace spillway::test
