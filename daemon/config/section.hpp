#pragma once

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/secret.hpp"
#include "config/kinds.hpp"

namespace spillway {

// The file being read, and what is wrong with it.
struct Document {
  std::string name;
  std::filesystem::path directory;                                 // Relative paths start here.
  std::multimap<int, std::pair<std::string, std::string>> faults;  // Key and cause, by line.
};

// One mapping of the file. Reading a key checks it, makes it known, and notes the value in effect, so that
// each key is written down once. A fault goes to the document, and reading goes on.
class Section {
 public:
  Section(Document& document, const YAML::Node& root);

  // A key that is absent, null or empty leaves `value` as it is.
  template <class Value>
  void read(const std::string& key, Value& value, const Kind<Value>& kind) {
    parse(key, find(key), [&](const std::string& text) { value = kind.parse(text); });
    show(key, kind.print(value));
  }

  // Takes one value or a list of them.
  template <class Value>
  void read(const std::string& key, std::vector<Value>& values, const Kind<Value>& kind) {
    for (const YAML::Node& item : items(key)) {
      parse(key, item, [&](const std::string& text) {
        values.push_back(kind.parse(text));
        shown_[key].push_back(kind.print(values.back()));
      });
    }
  }

  // Reads a mapping whose keys are the user's own.
  void read(const std::string& key, std::map<std::string, std::string>& values,
            const Kind<std::string>& names, const Kind<std::string>& kind);

  // The same, for values that are more than one text. `reader` gets the mapping and each of its keys.
  void each_key(const std::string& key, const Kind<std::string>& names,
                const std::function<void(Section&, const std::string&)>& reader);

  // Reads `key` or `key_file`.
  void read(const std::string& key, Secret& secret);

  Kind<std::filesystem::path> path() const;

  // These hand each part to `reader`, and then report the keys that it did not ask for.
  using Reader = std::function<void(Section&)>;
  void section(const std::string& key, const Reader& reader);
  void list(const std::string& key, const Reader& reader);
  // Each entry falls back on the mapping at `defaults_key`, if one is given.
  void entries(const std::string& key, const std::function<void(const std::string&, Section&)>& reader,
               const std::string& defaults_key = "");
  void report_unknown_keys();

  // The key is harmless here, and nothing reads it.
  void allow(const std::string& key) { known_keys_.push_back(key); }
  bool has(const std::string& key) { return !find(key).IsNull(); }
  bool has_scalar(const std::string& key) { return find(key).IsScalar(); }
  // Even if it has no value.
  bool mentions(const std::string& key) const { return std::ranges::contains(entries_, key, &Entry::key); }
  // Not through a fallback.
  bool has_own(const std::string& key) const;
  void require(const std::string& key, const std::string& cause = "is required");
  // At the key, or else at the section.
  void fault(const std::string& key, const std::string& cause);

  void show(const std::string& key, const std::string& value);
  const YAML::Node& shown() const { return shown_; }

 private:
  struct Entry {
    std::string key;
    int line = 0;
    YAML::Node value;
    bool own = true;
  };

  Section(Document& document, std::string path, int line);
  Section child(const std::string& key);
  void add_layer(const YAML::Node& mapping, bool own);

  YAML::Node find(const std::string& key);
  std::vector<YAML::Node> items(const std::string& key);
  // False if the value is at fault.
  bool parse(const std::string& key, const YAML::Node& node,
             const std::function<void(const std::string&)>& use);
  void fault_at(int line, const std::string& key, const std::string& cause);
  std::string path_of(const std::string& key) const;

  Document* document_;
  std::string path_;
  int line_ = 0;
  std::vector<Entry> entries_;  // The first of a key wins.
  int layers_ = 0;
  std::vector<std::string> known_keys_;
  YAML::Node shown_{YAML::NodeType::Map};
};

}  // namespace spillway
