#include "spool/frail_storage.hpp"

namespace spillway::test {
namespace {

void put(std::string& contents, std::uint64_t offset, std::string_view bytes) {
  contents.resize(std::max<std::size_t>(contents.size(), offset + bytes.size()));
  contents.replace(offset, bytes.size(), bytes);
}

}  // namespace

struct FrailStorage::Inode {
  std::string synced;
  std::string current;
  std::vector<std::pair<std::uint64_t, std::string>> unsynced_writes;
};

class FrailStorage::OpenFile final : public File {
 public:
  OpenFile(FrailStorage& storage, std::shared_ptr<Inode> inode)
      : storage_(storage), inode_(std::move(inode)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    return offset < inode_->current.size() ? inode_->current.copy(into.data(), into.size(), offset) : 0;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    storage_.before_change();
    put(inode_->current, offset, bytes);
    inode_->unsynced_writes.emplace_back(offset, bytes);
  }

  void truncate(std::uint64_t size) override {
    storage_.before_change();
    inode_->current.resize(size);
  }

  void sync() override {
    storage_.before_change();
    inode_->synced = inode_->current;
    inode_->unsynced_writes.clear();
  }

 private:
  FrailStorage& storage_;
  std::shared_ptr<Inode> inode_;
};

std::vector<Storage::Entry> FrailStorage::list() {
  std::vector<Entry> entries;
  for (const auto& [name, inode] : versions_.back()) entries.push_back({name, inode->current.size()});
  return entries;
}

std::unique_ptr<File> FrailStorage::open(const std::string& name, Access access) {
  if (!versions_.back().contains(name)) {
    if (access != Access::write) return nullptr;
    change_directory()[name] = std::make_shared<Inode>();
  }
  return std::make_unique<OpenFile>(*this, versions_.back().at(name));
}

void FrailStorage::rename(const std::string& from, const std::string& to) {
  Directory& directory = change_directory();
  directory[to] = directory.at(from);
  directory.erase(from);
}

void FrailStorage::remove(const std::string& name) {
  change_directory().erase(name);
}

void FrailStorage::sync() {
  before_change();
  versions_.erase(versions_.begin(), versions_.end() - 1);
}

FrailStorage::Directory& FrailStorage::change_directory() {
  before_change();
  versions_.push_back(versions_.back());
  return versions_.back();
}

std::unique_ptr<Storage> FrailStorage::after_power_cut(std::mt19937* luck) const {
  constexpr std::size_t never_torn_bytes = 32;  // Such a write lies within one sector.
  const auto below = [&](std::size_t bound) { return luck != nullptr ? (*luck)() % bound : 0; };
  auto survivor = memory_storage();
  for (const auto& [name, inode] : versions_[below(versions_.size())]) {
    std::string contents = inode->synced;
    for (const auto& [offset, bytes] : inode->unsynced_writes) {
      const bool torn = bytes.size() > never_torn_bytes && below(4) == 1;
      if (below(2) == 1) put(contents, offset, bytes.substr(0, torn ? below(bytes.size()) : bytes.size()));
    }
    survivor->open(name, Access::write)->write(0, contents);
  }
  return survivor;
}

}  // namespace spillway::test
