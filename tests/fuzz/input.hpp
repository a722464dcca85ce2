#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace spillway::test {

// A fuzzer's bytes. Choices are taken from the front, and the rest is text.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : rest_(reinterpret_cast<const char*>(data), size) {}

  std::size_t byte() { return rest_.empty() ? 0 : static_cast<unsigned char>(take(1).front()); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

inline void require(bool condition, const char* claim) {
  if (condition) return;
  std::cerr << "not true: " << claim << '\n';
  std::abort();
}

}  // namespace spillway::test
