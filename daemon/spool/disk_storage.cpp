#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/posix.hpp"
#include "spool/storage.hpp"

namespace spillway {
namespace {

namespace fs = std::filesystem;

class DiskFile final : public File {
 public:
  DiskFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto count = TEMP_FAILURE_RETRY(
          ::pread(file_.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
      if (count < 0) throw_errno("cannot read", path_);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const auto count =
          TEMP_FAILURE_RETRY(::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
      if (count < 0) throw_errno("cannot write", path_);
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void truncate(std::uint64_t size) override {
    if (::ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throw_errno("cannot truncate", path_);
  }

  void sync() override {
    if (::fdatasync(file_.get()) != 0) throw_errno("cannot sync", path_);
  }

 private:
  Descriptor file_;
  std::string path_;
};

void sync_directory(const fs::path& path) {
  if (::fsync(open_file(path, O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("cannot sync", path.native());
}

// Each new directory is private, and is durable before anything is promised about what it holds.
void make_directories(const fs::path& path) {
  if (fs::exists(path)) return;
  make_directories(path.parent_path());
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_errno("cannot create", path.native());
  sync_directory(path.parent_path());
}

std::vector<Storage::Entry> list_files(const fs::path& directory) {
  std::vector<Storage::Entry> entries;
  if (!fs::exists(directory)) return entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    std::error_code not_a_file;
    const std::uint64_t bytes = entry.file_size(not_a_file);
    if (!not_a_file) entries.push_back({entry.path().filename(), bytes});
  }
  std::ranges::sort(entries, {}, &Storage::Entry::name);
  return entries;
}

Storage::Space space_at(const fs::path& directory) {
  // The directory may not have been made yet.
  for (fs::path path = directory;; path = path.parent_path()) {
    std::error_code error;
    const fs::space_info space = fs::space(path, error);
    if (!error && space.capacity > 0) return {space.available, space.capacity};
    if (error != std::errc::no_such_file_or_directory || !path.has_relative_path()) return {};
  }
}

class DiskStorage final : public Storage {
 public:
  explicit DiskStorage(std::shared_ptr<const Directory> directory) : directory_(std::move(directory)) {}

  std::vector<Entry> list() override { return directory_->with_path(list_files); }

  std::unique_ptr<File> open(const std::string& name, Access access) override {
    return directory_->with_path([&](const fs::path& directory) -> std::unique_ptr<File> {
      std::string path = directory.native() + '/' + name;
      Descriptor file(::open(path.c_str(), (access == Access::read ? O_RDONLY : O_RDWR) | O_CLOEXEC));
      if (!file) {
        if (errno != ENOENT) throw_errno("cannot open", path);
        if (access != Access::write) return nullptr;
        make_directories(directory);
        file = open_file(path, O_RDWR | O_CREAT);
      }
      return std::make_unique<DiskFile>(std::move(file), std::move(path));
    });
  }

  void rename(const std::string& from, const std::string& to) override {
    directory_->with_path([&](const fs::path& directory) { fs::rename(directory / from, directory / to); });
  }
  void remove(const std::string& name) override {
    directory_->with_path([&](const fs::path& directory) { fs::remove(directory / name); });
  }
  void sync() override {
    directory_->with_path([](const fs::path& directory) {
      if (fs::exists(directory)) sync_directory(directory);
    });
  }
  Space space() override { return directory_->with_path(space_at); }

 private:
  std::shared_ptr<const Directory> directory_;
};

}  // namespace

void Directory::move_to(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  const bool exists = fs::exists(path_);
  if (exists) fs::rename(path_, path);
  path_ = fs::absolute(path);
  if (exists) sync_directory(path_.parent_path());
}

std::unique_ptr<Storage> disk_storage(const fs::path& directory) {
  return disk_storage(std::make_shared<Directory>(directory));
}

std::unique_ptr<Storage> disk_storage(std::shared_ptr<const Directory> directory) {
  return std::make_unique<DiskStorage>(std::move(directory));
}

}  // namespace spillway
