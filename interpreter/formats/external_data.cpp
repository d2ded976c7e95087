// Reads the files beside a model, and no others: a model may come from anyone.
#include <fmt/core.h>

#include "interpreter/formats/format.hpp"

namespace dimly::detail {
namespace {

namespace fs = std::filesystem;

bool lies_in(const fs::path& folder, const fs::path& file) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
             folder.end();
}

Result<fs::path> locate_beside(const fs::path& model, std::string_view location) {
  const Error outside{Error::Kind::Unreadable, "it lies outside the model's folder"};
  const fs::path relative = path_named(location).lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == ".." ||
      location.find('\0') != std::string_view::npos) {
    return outside;
  }
  // In a download cache, the model and its data are both links into one other folder.
  std::error_code cause;
  const fs::path given = fs::canonical(fs::absolute(model, cause).parent_path(), cause);
  const fs::path resolved = fs::canonical(model, cause).parent_path();
  fs::path file = fs::canonical(given / relative, cause);
  if (cause && resolved != given) file = fs::canonical(resolved / relative, cause);
  if (cause) return Error{Error::Kind::Unreadable, cause.message()};
  if (!lies_in(given, file) && !lies_in(resolved, file)) return outside;
  if (!fs::is_regular_file(file, cause)) return Error{outside.kind, "it is no regular file"};
  return file;
}

}  // namespace

Result<std::string> read_external_data(const ModelFile& file, std::string_view location,
                                       std::size_t offset, std::size_t size) {
  if (!file.path) return Error{Error::Kind::Unreadable, "the model did not come from a folder"};
  const Result<fs::path> path = locate_beside(*file.path, location);
  return path ? read_part(*path, offset, size) : path.error();
}

}  // namespace dimly::detail
