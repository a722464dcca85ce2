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

Draft::Draft(Storage& storage, std::string temporary_name)
    : storage_(storage), temporary_name_(std::move(temporary_name)) {
  storage_.remove(temporary_name_);  // A crash may have left one.
  file_ = storage_.open(temporary_name_, Storage::Access::write);
}

Draft::~Draft() {
  if (file_) try_to([&] { storage_.remove(temporary_name_); });
}

void Draft::append(std::string_view bytes) {
  file_->write(size_, bytes);
  size_ += bytes.size();
}

void Draft::publish_as(const std::string& name) {
  file_->sync();
  storage_.rename(temporary_name_, name);
  file_.reset();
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
