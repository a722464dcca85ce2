#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Each returns its exit code, or throws: a ConfigError means 2, anything else 1.
namespace spillway::cli {

struct Options {
  std::filesystem::path config;
  std::string admin;
  std::string database;
  std::string match;
  std::vector<std::string> files;
  std::string precision = "unset";
  std::size_t listener = 1;
  int seconds = 0;
  bool json = false;
  bool watch = false;
  bool dry_run = false;
  bool connect = false;
  bool dump = false;
  bool dead = false;
  bool yes = false;
};

int run(const Options& options);
int check(const Options& options);
int lint(const Options& options);
int status(const Options& options);
int top(const Options& options);
int tap(const Options& options);
int send(const Options& options);
int health(const Options& options);
int reload(const Options& options);
int flush(const Options& options);
int replay(const Options& options);
int purge(const Options& options);
int spool(const Options& options);

}  // namespace spillway::cli
