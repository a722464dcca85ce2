#include "config/load.hpp"

#include "base/posix.hpp"
#include "base/text.hpp"
#include "config/schema.hpp"
#include "generated/build_info.hpp"

namespace spillway {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = 1_MiB;
constexpr std::size_t max_faults_shown = 100;

// YAML's own words for the usual mistakes do not help.
std::string_view syntax_hint(const ConfigText& text, int line_index) {
  std::string_view rest = text.yaml;
  std::string_view line = take_until(rest, '\n');
  for (int index = 0; index < line_index; ++index) line = take_until(rest, '\n');
  if (line.contains('\t')) return "; YAML is indented with spaces, not tabs";
  if (line.contains("${")) return "; inside { } or [ ], put a ${NAME} in quotes";
  if (trim(line).starts_with('*')) return "; write \"*\" in quotes";
  if (line.starts_with("```")) return "; remove the Markdown fence";
  return "";
}

// It comes with text that is pasted from a web page, and YAML takes it for part of a word.
void refuse_no_break_spaces(const ConfigText& text) {
  std::string_view rest = text.yaml;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_until(rest, '\n');
    if (!line.substr(0, line.find_first_of("#\"'")).contains("\u00A0")) continue;
    throw ConfigError(fmt::format("{}:{}: holds a no-break space; type a plain one, or quote the value",
                                  text.name, number));
  }
}

// yaml-cpp does not take a lone carriage return for a line break, as YAML says it is.
ConfigText with_plain_line_ends(ConfigText text) {
  if (!text.yaml.contains('\n')) std::ranges::replace(text.yaml, '\r', '\n');
  return text;
}

YAML::Node parse_yaml(const ConfigText& text) {
  refuse_no_break_spaces(text);
  try {
    std::vector<YAML::Node> documents;
    for (const YAML::Node& document : YAML::LoadAll(text.yaml)) {
      if (!document.IsNull()) documents.push_back(document);
    }
    if (documents.size() > 1) throw YAML::Exception(documents[1].Mark(), "a second document starts here");
    return documents.empty() ? YAML::Node() : documents.front();
  } catch (const YAML::Exception& error) {
    throw ConfigError(fmt::format("{}:{}: not valid YAML: {}{}", text.name, error.mark.line + 1,
                                  printable(error.msg), syntax_hint(text, error.mark.line)));
  }
}

// Returns the settings in effect.
std::string read_document(const ConfigText& text, const Section::Reader& reader) {
  Document document{text.name, text.directory};
  Section root(document, parse_yaml(with_plain_line_ends(text)));
  reader(root);
  if (document.faults.empty()) return YAML::Dump(root.shown());

  std::vector<std::string> lines;
  for (const auto& [line, fault] : document.faults) {
    const auto& [key, cause] = fault;
    lines.push_back(
        printable(fmt::format("{}:{}: {}: {}", text.name, line, key.empty() ? "the file" : key, cause)));
    if (lines.size() == max_faults_shown) break;
  }
  throw ConfigError(fmt::format("{}", fmt::join(lines, "\n")));
}

}  // namespace

ConfigText find_config(const fs::path& path) {
  const fs::path file = path.empty() ? "/etc/spillway/spillway.yaml" : path;
  try {
    if (path.empty() && !fs::exists(file)) {
      return {"built-in configuration", built_in_config, fs::current_path()};
    }
    return {file, read_file(file, max_file_bytes), fs::absolute(file).parent_path()};
  } catch (const std::system_error& error) {
    throw ConfigError(error.what());
  }
}

Config parse_config(const ConfigText& text) {
  Config config;
  config.in_effect = read_document(text, [&](Section& root) { read_config(root, config); });
  return config;
}

Whereabouts parse_whereabouts(const ConfigText& text) {
  Whereabouts where;
  read_document(text, [&](Section& root) { read_whereabouts(root, where); });
  return where;
}

}  // namespace spillway
