#pragma once

#include "sandbox/process.hpp"

namespace locktest::sandbox {

// Ends what a command started outside its process group, as a daemon does: with this object, and also if locktest
// itself is killed. They are known by a variable that they inherit, so this needs Linux's /proc.
class Descendants {
 public:
  explicit Descendants(const Home& home);

  [[nodiscard]] Names marked(Names command) const;

 private:
  std::string mark_;
  Process watcher_;
};

}  // namespace locktest::sandbox
