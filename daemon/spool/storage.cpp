#include "spool/storage.hpp"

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

}  // namespace spillway
