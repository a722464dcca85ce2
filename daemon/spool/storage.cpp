#include "spool/storage.hpp"

#include <spdlog/spdlog.h>

#include "base/byte_buffer.hpp"
#include "base/units.hpp"

namespace spillway {

std::string read_whole(Storage& storage, const std::string& name) {
  const auto file = storage.open(name, Storage::Access::read);
  std::string contents;
  ByteBuffer block;
  const std::span<char> room = block.extend(64_KiB);
  while (const std::size_t count = file ? file->read(contents.size(), room) : 0) {
    contents.append(room.data(), count);
  }
  return contents;
}

bool try_to(const std::function<void()>& step) noexcept {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    spdlog::debug("{}", error.what());
    return false;
  }
}

}  // namespace spillway
