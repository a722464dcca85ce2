#pragma once

#include "base/json.hpp"
#include "upstream/answer.hpp"

// Reading a refusal. `body` is the whole response, `message` the words in it, and `lines` what was sent.
namespace spillway {

Complaint read_complaint(const ParsedJson& body, std::string_view message, std::string_view lines,
                         bool rest_was_stored);

// The lines that it names by number or by quoting them.
std::vector<NamedLine> name_lines(const ParsedJson& body, std::string_view message, std::string_view lines);

}  // namespace spillway
