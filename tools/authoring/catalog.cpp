// The catalog's files, and looking a name up in them.
#include <fmt/format.h>

#include <algorithm>

#include "interpreter/registry/shipped.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/declarations.hpp"

namespace dimly {
namespace {

using Definitions = std::vector<const Definition*>;

Error unknown_name(std::string_view name, const Definitions& all) {
  const bool has_pack = name.find('.') != std::string_view::npos;
  std::vector<std::string> names;
  for (const Definition* each : all)
    names.push_back(has_pack ? detail::name_of(*each).full() : each->name);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  return {Error::Kind::Usage, fmt::format("no op, function or type set is named '{}'{}", name,
                                          detail::suggestion(name, candidates))};
}

/// Of those that have the same name and version, the first stays.
std::vector<Definition> in_order(Definitions found) {
  const auto key = [](const Definition* each) {
    return std::tuple(std::string_view(each->pack), each->kind, -each->version);
  };
  std::ranges::stable_sort(found, {}, key);
  const auto same = [&](const Definition* a, const Definition* b) { return key(a) == key(b); };
  found.erase(std::unique(found.begin(), found.end(), same), found.end());
  std::vector<Definition> copies;
  for (const Definition* each : found) copies.push_back(*each);
  return copies;
}

Result<std::vector<Definition>> up_to_version(std::vector<Definition> found,
                                              std::string_view digits) {
  const std::optional<std::int64_t> version = number_in<std::int64_t>(digits);
  if (!version) {
    return Error{Error::Kind::Usage, fmt::format("expected a version after '@', not '{}'", digits)};
  }
  const Definition oldest = found.back();
  std::erase_if(found, [&](const Definition& each) { return each.version > *version; });
  if (!found.empty()) return found;
  return Error{Error::Kind::Usage,
               fmt::format("{} has no rule at version {}; its first is {}",
                           detail::name_of(oldest).full(), *version, oldest.version)};
}

}  // namespace

Catalog::Catalog() {
  for (const detail::ShippedFile& file : detail::shipped_files()) {
    add({std::string(file.path), std::string(file.text)});
  }
}

void Catalog::add(SourceFile rules) {
  files_.push_back(
      std::make_shared<const detail::IndexedFile>(detail::index_file(std::move(rules))));
}

std::vector<const SourceFile*> Catalog::files() const {
  std::vector<const SourceFile*> sources(files_.size());
  std::ranges::transform(files_, sources.begin(), [](const auto& file) { return &file->source; });
  return sources;
}

std::span<const Definition> Catalog::declared_in(std::string_view file) const {
  const auto is_named = [file](const auto& each) { return each->source.name == file; };
  const auto found = std::find_if(files_.rbegin(), files_.rend(), is_named);
  return found == files_.rend() ? std::span<const Definition>() : (*found)->definitions;
}

Result<std::vector<Definition>> Catalog::find(std::string_view name) const {
  const std::size_t at = name.find('@');
  const std::string_view wanted = name.substr(0, at);
  Definitions all;
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
    for (const Definition& each : (*file)->definitions) all.push_back(&each);
  }
  for (const Definition& each : detail::builtin_functions()) all.push_back(&each);
  Definitions found;
  std::ranges::copy_if(all, std::back_inserter(found), [wanted](const Definition* each) {
    return detail::name_of(*each).is_named(wanted) || detail::OpName("", wanted).name == each->name;
  });
  if (found.empty()) return unknown_name(wanted, all);
  if (at == std::string_view::npos) return in_order(std::move(found));
  return up_to_version(in_order(std::move(found)), name.substr(at + 1));
}

}  // namespace dimly
