#include "config/section.hpp"

#include <set>

#include "base/text.hpp"
#include "config/expand.hpp"

namespace spillway {
namespace {

constexpr int max_layers = 32;  // Merge keys can form a loop.
constexpr std::size_t max_entries = 4096;

int line_of(const YAML::Node& node) {
  return node.Mark().line + 1;
}

}  // namespace

Section::Section(Document& document, const YAML::Node& root) : Section(document, "", 1) {
  add_layer(root, true);
}

Section::Section(Document& document, std::string path, int line)
    : document_(&document), path_(std::move(path)), line_(line) {}

void Section::add_layer(const YAML::Node& mapping, bool own) {
  if (mapping.IsNull()) return;
  if (!mapping.IsMap()) return fault_at(line_of(mapping), "", "must be a mapping of keys to values");
  if (++layers_ > max_layers || mapping.size() > max_entries) {
    return fault_at(line_of(mapping), "", "has too many keys or merges");
  }
  std::set<std::string> seen;
  std::vector<YAML::Node> merged;
  for (const auto& pair : mapping) {
    const std::string key = pair.first.IsNull() ? "null" : pair.first.Scalar();
    if (!seen.insert(key).second) {
      fault_at(line_of(pair.first), key, "is repeated");
    } else if (key != "<<") {
      entries_.push_back({key, line_of(pair.first), pair.second, own});
    } else if (pair.second.IsSequence()) {
      for (const YAML::Node& layer : pair.second) merged.push_back(layer);
    } else {
      merged.push_back(pair.second);
    }
  }
  for (const YAML::Node& layer : merged) add_layer(layer, false);
}

void Section::read(const std::string& key, std::map<std::string, std::string>& values,
                   const Kind<std::string>& names, const Kind<std::string>& kind) {
  section(key, [&](Section& mapping) {
    for (const Entry& entry : mapping.entries_) {
      std::optional<std::string> value;
      const auto keep = [&](const std::string& text) { value = text; };
      if (!mapping.parse(entry.key, mapping.find(entry.key), keep)) continue;
      try {
        values[names.parse(entry.key)] = kind.parse(value.value_or(""));
      } catch (const std::runtime_error& error) {
        mapping.fault(entry.key, error.what());
      }
    }
    for (const auto& [name, value] : values) mapping.show(name, kind.print(value));
  });
}

void Section::each_key(const std::string& key, const Kind<std::string>& names,
                       const std::function<void(Section&, const std::string&)>& reader) {
  section(key, [&](Section& mapping) {
    for (const Entry& entry : mapping.entries_) {
      mapping.require(entry.key, "cannot be empty");
      try {
        reader(mapping, names.parse(entry.key));
      } catch (const std::runtime_error& error) {
        mapping.fault(entry.key, error.what());
      }
    }
  });
}

void Section::read(const std::string& key, Secret& secret) {
  const std::string file_key = key + "_file";
  parse(key, find(key), [&](const std::string& text) {
    secret = Secret::literal(text);
    show(key, "(hidden)");
  });
  parse(file_key, find(file_key), [&](const std::string& text) {
    if (secret) throw std::runtime_error(fmt::format("cannot be set together with {}", key));
    secret = Secret::from_file(path().parse(text));
    show(file_key, path().parse(text));
  });
}

Kind<std::filesystem::path> Section::path() const {
  return {[this](const std::string& text) { return (document_->directory / text).lexically_normal(); },
          [](const std::filesystem::path& value) { return value.native(); }};
}

Section Section::child(const std::string& key) {
  known_keys_.push_back(key);
  const auto first = std::ranges::find(entries_, key, &Entry::key);
  Section part(*document_, path_of(key), first == entries_.end() ? line_ : first->line);
  for (auto entry = first; entry != entries_.end(); ++entry) {
    // A fallback such as `spool: false` is overruled by a mapping.
    if (entry->key == key && (entry == first || entry->value.IsMap())) {
      part.add_layer(entry->value, entry->own);
    }
  }
  return part;
}

void Section::section(const std::string& key, const Reader& reader) {
  Section part = child(key);
  reader(part);
  part.report_unknown_keys();
  if (part.shown_.size() > 0) shown_[key] = part.shown_;
}

void Section::list(const std::string& key, const Reader& reader) {
  if (has(key) && !find(key).IsSequence()) return fault(key, "must be a list, with a '- ' before each item");
  std::size_t index = 0;
  for (const YAML::Node& item : items(key)) {
    Section part(*document_, fmt::format("{}[{}]", path_of(key), index++), line_of(item));
    part.add_layer(item, true);
    if (item.IsScalar() || item.IsSequence()) continue;
    reader(part);
    part.report_unknown_keys();
    shown_[key].push_back(part.shown_);
  }
}

void Section::entries(const std::string& key, const std::function<void(const std::string&, Section&)>& reader,
                      const std::string& defaults_key) {
  const YAML::Node defaults = defaults_key.empty() ? YAML::Node() : find(defaults_key);
  section(key, [&](Section& mapping) {
    std::set<std::string> seen;
    for (const Entry& entry : mapping.entries_) {
      if (!seen.insert(entry.key).second) continue;
      mapping.section(entry.key, [&](Section& part) {
        part.add_layer(defaults, false);
        reader(entry.key, part);
      });
    }
  });
}

void Section::report_unknown_keys() {
  for (const Entry& entry : entries_) {
    if (std::ranges::contains(known_keys_, entry.key)) continue;
    // Without a space after the colon, YAML makes the value part of the key, and it may be a secret.
    const std::string key = entry.key.substr(0, entry.key.find_first_of(":= "));
    std::string hint = key == entry.key ? did_you_mean(key, known_keys_) : "; write it as 'key: value'";
    if (key == entry.key && key.contains('.')) hint = "; nest it, as in 'log: {level: info}'";
    fault_at(entry.line, key, "is not a known key" + hint);
  }
}

bool Section::has_own(const std::string& key) const {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  return entry != entries_.end() && entry->own && !entry->value.IsNull();
}

void Section::require(const std::string& key, const std::string& cause) {
  const YAML::Node node = find(key);
  bool empty = node.IsNull() || (!node.IsScalar() && node.size() == 0);
  if (node.IsScalar()) {
    empty = true;
    if (!parse(key, node, [&](const std::string&) { empty = false; })) return;
  }
  if (empty) fault(key, cause);
}

void Section::fault(const std::string& key, const std::string& cause) {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  fault_at(entry == entries_.end() ? line_ : entry->line, key, cause);
}

void Section::show(const std::string& key, const std::string& value) {
  if (!value.empty()) shown_[key] = value;
}

YAML::Node Section::find(const std::string& key) {
  known_keys_.push_back(key);
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  return entry == entries_.end() ? YAML::Node() : entry->value;
}

std::vector<YAML::Node> Section::items(const std::string& key) {
  const YAML::Node node = find(key);
  if (node.IsNull()) return {};
  if (!node.IsSequence()) return {node};
  if (node.size() <= max_entries) return {node.begin(), node.end()};
  fault(key, fmt::format("has more than {} items", max_entries));
  return {};
}

bool Section::parse(const std::string& key, const YAML::Node& node,
                    const std::function<void(const std::string&)>& use) {
  if (node.IsNull()) return true;
  if (!node.IsScalar()) {
    fault(key, "must be a single value, not a list or a mapping");
    return false;
  }
  try {
    const std::string text = expand_variables(node.Scalar());
    // Taking the key for absent could leave a listener without its token, or make a route match everything.
    if (text.empty() && !node.Scalar().empty() && !node.Scalar().contains(":-")) {
      throw std::runtime_error("its variable is empty; if that is meant, write ${NAME:-}");
    }
    if (!text.empty()) use(text);
    return true;
  } catch (const std::runtime_error& error) {
    fault_at(line_of(node), key, error.what());
    return false;
  }
}

void Section::fault_at(int line, const std::string& key, const std::string& cause) {
  // A fault in the defaults is met once for each database.
  const auto [first, last] = document_->faults.equal_range(line);
  const bool known = std::any_of(first, last, [&](const auto& fault) {
    return fault.second.second == cause && fault.second.first.ends_with(key);
  });
  if (!known) document_->faults.insert({line, {path_of(key), cause}});
}

std::string Section::path_of(const std::string& key) const {
  return path_.empty() || key.empty() ? path_ + key : path_ + '.' + key;
}

}  // namespace spillway
