#include "cli/output.hpp"

#include <cstring>
#include <set>

#include "base/files.hpp"
#include "cli/terminal.hpp"

namespace locktest::cli {

void check_exports(const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::set<fs::path> taken;
  Names inputs = arguments.scenarios;
  inputs.push_back(arguments.server.defaults_file);
  for (const auto& input : inputs) {
    if (fs::exists(input, ignored)) taken.insert(fs::weakly_canonical(fs::absolute(input), ignored));
  }
  for (const auto& [format, path] : arguments.exports) {
    check_writable(path);
    if (!fs::is_other(path, ignored) && !taken.insert(fs::weakly_canonical(fs::absolute(path), ignored)).second) {
      throw UsageError("--export-{} would overwrite {}, which this command also uses", format, path);
    }
  }
}

void write_exports(const Arguments& arguments, const Report& report, bool final) {
  Names errors;
  for (const auto& format : report::formats) {
    const auto path = arguments.exports.find(std::string(format.name));
    try {
      std::error_code ignored;
      // A pipe cannot take back what it was sent, so it gets only the final report.
      if (path == arguments.exports.end() || (!final && std::filesystem::is_other(path->second, ignored))) continue;
      write_atomically(path->second, format.render(report));
    } catch (const EnvironmentError& error) {
      errors.emplace_back(error.what());
    }
  }
  if (!errors.empty()) throw EnvironmentError("{}", join(errors, "; "));
}

std::string render_for_stdout(const Arguments& arguments, const Report& report) {
  for (const auto& format : report::formats) {
    if (format.name == arguments.format) return format.render(report);
  }
  return report::to_text(report, terminal_look());
}

bool print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return true;
  if (errno == EPIPE) return false;
  throw EnvironmentError("cannot write the result: {}", std::strerror(errno));
}

}  // namespace locktest::cli
