#pragma once

#include "spool/letter_format.hpp"
#include "spool/storage.hpp"

// Reading and writing one file of dead letters.
namespace spillway {

// The text of its rows. Empty if the file is missing. Throws std::runtime_error if it cannot be inflated.
std::string read_letters(Storage& storage, const LetterFile& file);

// Replaces the file in one step, and returns its size. Only the name still has to be synced.
std::uint64_t write_letters(Storage& storage, const LetterFile& file, std::string_view text);

// Of a plain file: false if someone has removed or edited it since it had this size.
bool ends_as_written(Storage& storage, const LetterFile& file);

// What the storage holds now, oldest first. Files that are as in `known` are not read again.
std::vector<LetterFile> list_letter_files(Storage& storage, const std::vector<LetterFile>& known);

}  // namespace spillway
