#pragma once

#include <memory>
#include <set>
#include <string>

#include "mysql/server.hpp"

namespace locktest::mysql {

// The one database that locktest writes to: made under a unique name, or an empty one that the user lends.
class Scratch {
 public:
  // Throws EnvironmentError.
  Scratch(Server& server, const std::string& lent_database, const std::string& wanted_name = "");

  // On a server of our own: all later connections are of an account that has only this database.
  void confine(const std::string& user, const std::string& password, bool reads_system_views);
  [[nodiscard]] bool is_confined() const { return confined_; }

  [[nodiscard]] const std::string& name() const { return name_; }

  // For the main thread. A lost one is replaced.
  Connection& control();

  Names other_databases();

  // In a lent database, only objects of these names, in lower case, are ever dropped.
  void own(const Names& names) { owned_.insert(names.begin(), names.end()); }
  // Drops our tables, views, routines and events.
  void clear();

  // Leaves the server as it was found, but for what other clients made in a lent database, which it returns.
  Names remove();

 private:
  void claim();
  // The kind and the name of each.
  std::vector<std::pair<std::string, std::string>> objects();
  std::string collation();

  Server& server_;
  bool lent_;
  bool unused_ = true;
  bool confined_ = false;
  std::set<std::string> owned_;
  std::string first_collation_;
  std::string name_;
  std::unique_ptr<Connection> control_;
};

}  // namespace locktest::mysql
