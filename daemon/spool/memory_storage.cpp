#include <map>
#include <mutex>

#include "spool/storage.hpp"

namespace spillway {
namespace {

// Outlives its name while it is open, as a file on disk does.
struct Contents {
  std::mutex mutex;
  std::string bytes;
};

class MemoryFile final : public File {
 public:
  explicit MemoryFile(std::shared_ptr<Contents> contents) : contents_(std::move(contents)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    const std::scoped_lock lock(contents_->mutex);
    return offset < contents_->bytes.size() ? contents_->bytes.copy(into.data(), into.size(), offset) : 0;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    const std::scoped_lock lock(contents_->mutex);
    if (contents_->bytes.size() < offset) contents_->bytes.resize(offset);
    contents_->bytes.replace(offset, bytes.size(), bytes);
  }

  void truncate(std::uint64_t size) override {
    const std::scoped_lock lock(contents_->mutex);
    contents_->bytes.resize(size);
  }

  void sync() override {}

 private:
  std::shared_ptr<Contents> contents_;
};

class MemoryStorage final : public Storage {
 public:
  std::vector<Entry> list() override {
    const std::scoped_lock lock(mutex_);
    std::vector<Entry> entries;
    for (const auto& [name, contents] : files_) {
      const std::scoped_lock file_lock(contents->mutex);
      entries.push_back({name, contents->bytes.size()});
    }
    return entries;
  }

  std::unique_ptr<File> open(const std::string& name, Access access) override {
    const std::scoped_lock lock(mutex_);
    if (!files_.contains(name)) {
      if (access != Access::write) return nullptr;
      files_[name] = std::make_shared<Contents>();
    }
    return std::make_unique<MemoryFile>(files_[name]);
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::scoped_lock lock(mutex_);
    if (!files_.contains(from)) {
      throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory), from);
    }
    files_[to] = files_.at(from);
    files_.erase(from);
  }

  void remove(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    files_.erase(name);
  }

  void sync() override {}

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Contents>> files_;
};

}  // namespace

std::unique_ptr<Storage> memory_storage() {
  return std::make_unique<MemoryStorage>();
}

}  // namespace spillway
