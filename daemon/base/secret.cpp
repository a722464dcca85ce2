#include "base/secret.hpp"

#include <spdlog/spdlog.h>

#include <mutex>

#include "base/posix.hpp"
#include "base/text.hpp"
#include "base/throttle.hpp"
#include "base/units.hpp"

namespace spillway {
namespace {

constexpr Millis reread_after = 100ms;

std::string usable(std::string_view text, std::string_view subject) {
  if (text.empty()) throw std::runtime_error(fmt::format("{} is empty", subject));
  if (has_control(text)) {
    throw std::runtime_error(fmt::format("{} holds a line break or another control character", subject));
  }
  return std::string(text);
}

std::string read_secret(const std::filesystem::path& path) {
  return usable(without_margins(read_file(path, 64_KiB)), path.native());
}

}  // namespace

struct Secret::State {
  std::filesystem::path path;
  std::mutex mutex;  // Guards what follows. It is not held while the file is read.
  std::string value;
  Instant read_at;
  bool is_refreshing = false;
  Throttle warning;
};

Secret Secret::literal(std::string_view value) {
  Secret secret;
  secret.state_ = std::make_shared<State>();
  secret.state_->value = usable(value, "the value");
  return secret;
}

Secret Secret::from_file(const std::filesystem::path& path) {
  Secret secret = literal(read_secret(path));
  secret.state_->path = path;
  return secret;
}

std::string Secret::reveal(Instant now) const {
  if (claim_refresh(now)) refresh();
  return cached();
}

bool Secret::claim_refresh(Instant now) const {
  if (!state_ || state_->path.empty()) return false;
  const std::scoped_lock lock(state_->mutex);
  if (state_->is_refreshing || now < state_->read_at + reread_after) return false;
  state_->read_at = now;
  state_->is_refreshing = true;
  return true;
}

void Secret::refresh() const {
  std::unique_lock lock(state_->mutex, std::defer_lock);
  try {
    std::string value = read_secret(state_->path);
    lock.lock();
    state_->value = std::move(value);
  } catch (const std::runtime_error& error) {
    lock.lock();
    if (state_->warning.allows()) spdlog::warn("{}; keeping the last value", error.what());
  }
  state_->is_refreshing = false;
}

std::string Secret::cached() const {
  if (!state_) return {};
  const std::scoped_lock lock(state_->mutex);
  return state_->value;
}

}  // namespace spillway
