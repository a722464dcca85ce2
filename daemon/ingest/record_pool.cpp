#include "ingest/record_pool.hpp"

namespace spillway {
namespace {

constexpr std::size_t max_spare_bytes = 8_MiB;
constexpr Millis spare_lifetime = 1s;

}  // namespace

RecordPool::RecordPool(Loop& loop)
    : release_(loop, [this] {
        spare_.clear();
        spare_bytes_ = 0;
      }) {}

std::shared_ptr<RecordBuffer> RecordPool::take(std::size_t record_bytes) {
  if (spare_.empty()) spare_.push_back(std::make_unique<RecordBuffer>());
  RecordBuffer* buffer = spare_.back().release();
  spare_.pop_back();
  spare_bytes_ -= buffer->capacity();
  buffer->set_record_bytes(record_bytes);
  return {buffer, [this](RecordBuffer* used) { give_back(std::unique_ptr<RecordBuffer>(used)); }};
}

void RecordPool::give_back(std::unique_ptr<RecordBuffer> buffer) {
  if (spare_bytes_ + buffer->capacity() > max_spare_bytes) return;
  buffer->end_write();
  buffer->clear();
  spare_bytes_ += buffer->capacity();
  spare_.push_back(std::move(buffer));
  if (!release_.is_set()) release_.set(Clock::now() + spare_lifetime);
}

}  // namespace spillway
