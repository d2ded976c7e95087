#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly::cli {

Exit run(const OpsOptions& options, const Context& context) {
  const Registry& registry = context.registry;
  const bool all = options.pack.empty();
  const std::vector<std::string> names =
      all ? registry.op_names() : registry.op_names(options.pack);
  if (names.empty() && !all) {
    std::vector<std::string> packs = registry.pack_names();
    std::erase(packs, "");
    if (std::ranges::count(packs, options.pack) == 0) {
      return report_usage(
          fmt::format("unknown pack '{}'; the packs are {}", options.pack, separated(packs, ", ")));
    }
  }
  for (const std::string& name : names) print_line(printable(name));
  return Exit::Success;
}

}  // namespace dimly::cli
