#include "writer/buffer_pool.hpp"

#include <algorithm>

namespace spillway {
namespace {

constexpr std::size_t guaranteed_bytes = 1_MiB;
constexpr std::size_t smallest_spare = 64_KiB;

}  // namespace

BufferPool::Buffer::Buffer(std::shared_ptr<BufferPool> pool, Need need)
    : pool_(std::move(pool)), connection_(std::move(need.connection)), charged_bytes_(need.most_bytes) {
  Spare spare = pool_->take_spare(need.likely_bytes);
  text.text = std::move(spare.memory);
  touched_bytes_ = spare.touched_bytes;
  pool_->charge(connection_, 0, charged_bytes_);
}

BufferPool::Buffer::~Buffer() {  // NOLINT(bugprone-exception-escape): only memory can fail.
  pool_->keep_spare({std::move(text.text), touched_bytes_});
  pool_->charge(connection_, charged_bytes_, 0);
}

void BufferPool::Buffer::filled() {
  touched_bytes_ = std::max(touched_bytes_, text.text.size());
  pool_->charge(connection_, std::exchange(charged_bytes_, touched_bytes_), touched_bytes_);
}

std::shared_ptr<BufferPool::Buffer> BufferPool::try_take(const Need& need) {
  const Share& share = shares_[need.connection];
  return share.waiting.empty() && has_room(share, need) ? std::make_shared<Buffer>(shared_from_this(), need)
                                                        : nullptr;
}

void BufferPool::await(Need need, Callback callback) {
  ++waiting_;
  Share& share = shares_[need.connection];
  share.waiting.emplace_back(std::move(need), std::move(callback));
}

void BufferPool::free_spares() {
  if (used_ > 0) return;
  spares_.clear();
  spare_bytes_ = 0;
}

bool BufferPool::has_room(const Share& share, const Need& need) const {
  return used_ + need.most_bytes <= budget_ || share.bytes < guaranteed_bytes;
}

void BufferPool::charge(const std::string& connection, std::size_t before, std::size_t after) {
  used_ += after - before;
  shares_[connection].bytes += after - before;
  if (after >= before) return;
  for (auto& [name, share] : shares_) {
    while (!share.waiting.empty() && has_room(share, share.waiting.front().first)) {
      const auto [need, callback] = std::move(share.waiting.front());
      share.waiting.pop_front();
      --waiting_;
      callback(std::make_shared<Buffer>(shared_from_this(), need));
    }
  }
}

// A writer that is alone takes the largest. Among several, a small batch must not tie up a large buffer.
BufferPool::Spare BufferPool::take_spare(std::size_t likely_bytes) {
  const std::size_t most = used_ == 0 ? SIZE_MAX : 2 * likely_bytes;
  const auto best = std::ranges::max_element(spares_, {}, [most](const Spare& spare) {
    return spare.touched_bytes <= most ? spare.touched_bytes : 0;
  });
  if (best == spares_.end() || best->touched_bytes > most) return {};
  Spare spare = std::move(*best);
  spares_.erase(best);
  spare_bytes_ -= spare.touched_bytes;
  return spare;
}

void BufferPool::keep_spare(Spare spare) {
  if (spare.touched_bytes < smallest_spare) return;
  spare_bytes_ += spare.touched_bytes;
  spares_.push_back(std::move(spare));
  for (; spare_bytes_ > budget_ / 2; spares_.pop_front()) spare_bytes_ -= spares_.front().touched_bytes;
}

}  // namespace spillway
