#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "base/text.hpp"

namespace spillway {

// Unlike std::string, it hands out room without zeroing it, and grows by remapping pages, not copying them.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { *this = std::move(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  char* data() { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_.get(), size_}; }

  // Adds `count` bytes for the caller to fill.
  std::span<char> extend(std::size_t count) {
    if (count > capacity_ - size_) grow(size_ + count);
    return {data() + std::exchange(size_, size_ + count), count};
  }
  void append(std::string_view bytes) { put(bytes, extend(bytes.size()).data()); }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  [[gnu::noinline]] void grow(std::size_t needed) {
    const std::size_t capacity = std::max(needed, capacity_ * 2);
    char* old = data_.release();
    auto* grown = static_cast<char*>(std::realloc(old, capacity));
    data_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace spillway
