#pragma once

#include <functional>
#include <map>
#include <random>

#include "spool/storage.hpp"

namespace spillway::test {

// A disk that knows what has been synced, and so what a power cut may take. For one thread.
class FrailStorage final : public Storage {
 public:
  // Called before each change. It may throw, as a failing disk would.
  std::function<void()> before_change = [] {};

  std::vector<Entry> list() override;
  std::unique_ptr<File> open(const std::string& name, Access access) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& name) override;
  void sync() override;

  // What is there when the power comes back. Without `luck`, only what was synced. With it, also some of the
  // other writes, whole or torn, and the first few of the other changes to the directory.
  std::unique_ptr<Storage> after_power_cut(std::mt19937* luck) const;

 private:
  struct Inode;
  class OpenFile;
  using Directory = std::map<std::string, std::shared_ptr<Inode>>;

  Directory& change_directory();

  std::vector<Directory> versions_{{}};  // The synced one first, the current one last.
};

}  // namespace spillway::test
