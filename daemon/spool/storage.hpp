#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The seam between the spool and the disk. Failures are thrown as std::system_error.
namespace spillway {

class File {
 public:
  virtual ~File() = default;
  // Returns fewer bytes than asked for only at the end of the file.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into) = 0;
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

// One flat directory. Any thread may call it.
class Storage {
 public:
  enum class Access { read, update, write };
  struct Entry {
    std::string name;
    std::uint64_t bytes = 0;
  };
  struct Space {
    static constexpr std::uint64_t boundless = std::uint64_t{1} << 62U;

    std::uint64_t available = boundless;
    std::uint64_t capacity = boundless;
  };

  virtual ~Storage() = default;
  // Sorted by name.
  virtual std::vector<Entry> list() = 0;
  // Only `write` creates a missing file. The others give null.
  virtual std::unique_ptr<File> open(const std::string& name, Access access) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // A missing file is no failure.
  virtual void remove(const std::string& name) = 0;
  // Makes the names durable.
  virtual void sync() = 0;
  // In bytes, of the whole file system. Boundless if that has no size, or does not tell.
  virtual Space space() { return {}; }
};

// Where a directory is. It can be moved while storages use it.
class Directory {
 public:
  explicit Directory(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {}

  // It need not exist, and nothing may be at the new path.
  void move_to(const std::filesystem::path& path);

  // It stays where it is until `use` has returned.
  auto with_path(const auto& use) const {
    const std::shared_lock lock(mutex_);
    return use(path_);
  }

 private:
  mutable std::shared_mutex mutex_;  // Guards the path.
  std::filesystem::path path_;
};

// The directory is made whenever a file is and it is missing.
std::unique_ptr<Storage> disk_storage(const std::filesystem::path& directory);
std::unique_ptr<Storage> disk_storage(std::shared_ptr<const Directory> directory);
std::unique_ptr<Storage> memory_storage();

// Empty if the file is missing.
std::string read_whole(Storage& storage, const std::string& name);

// A file that gets its real name only once it is whole and synced. Otherwise it is removed.
class Draft {
 public:
  Draft(Storage& storage, std::string temporary_name);
  Draft(const Draft&) = delete;
  ~Draft();

  void append(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  // Replaces any file of that name. The name itself still has to be synced.
  void publish_as(const std::string& name);

 private:
  Storage& storage_;
  std::string temporary_name_;
  std::unique_ptr<File> file_;  // Null once it is published.
  std::uint64_t size_ = 0;
};

// For clearing up, where a failure costs only space or time. Returns whether the step succeeded.
bool try_to(const std::function<void()>& step) noexcept;

}  // namespace spillway
