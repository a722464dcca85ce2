#pragma once

#include <exception>
#include <string>

#include "support/daemon.hpp"

namespace spillway::test {

/// A daemon's status page in Chromium. One may be open at a time. A call that fails throws.
class Tab {
 public:
  enum class Manner {
    local,
    remote,  ///< Through a proxy with a prefix, under a name that the daemon does not trust.
    hidden,  ///< In the background, until `reveal()`.
  };

  explicit Tab(const Daemon& daemon, Manner manner = Manner::local);
  Tab(const Tab&) = delete;
  /// Throws if the console had a message, a request went elsewhere, or the page was wider than its screen.
  ~Tab() noexcept(false);

  /// Until a visible element that matches the selector holds the text.
  void wait_for(const std::string& selector, const std::string& text) const;
  int count(const std::string& selector) const;
  /// All that is visible.
  std::string text() const;
  /// How many requests the page has made whose relative URL starts so.
  int calls(const std::string& path) const;

  void click(const std::string& selector) const;
  void fill(const std::string& selector, const std::string& text) const;
  void reveal() const;
  /// Leaves NAME-light.png, NAME-dark.png and NAME-phone.png in the build folder's `screenshots`.
  void screenshot(const std::string& name) const;

 private:
  int exceptions_at_birth_ = std::uncaught_exceptions();
};

}  // namespace spillway::test
