#include "interpreter/support/op_name.hpp"

namespace dimly::detail {
namespace {

std::string_view without_default(std::string_view name) {
  constexpr std::string_view kSuffix = ".default";
  return name.ends_with(kSuffix) ? name.substr(0, name.size() - kSuffix.size()) : name;
}

}  // namespace

OpName::OpName(std::string_view pack, std::string_view name)
    : pack(pack), name(without_default(name)) {}

OpName OpName::divided_at(std::string_view full_name, std::size_t dot) {
  if (dot == std::string_view::npos) return {"", full_name};
  return {full_name.substr(0, dot), full_name.substr(dot + 1)};
}

std::string_view OpName::plain_spelling(std::string_view full_name) {
  // `my.default` may be the op `default` of the pack `my`.
  const std::string_view shorter = without_default(full_name);
  return shorter.find('.') != std::string_view::npos ? shorter : full_name;
}

std::string OpName::full() const {
  std::string text(pack);
  return text.append(pack.empty() ? "" : ".").append(name);
}

bool OpName::is_named(std::string_view full_name) const {
  if (pack.empty()) return without_default(full_name) == name;
  return full_name.starts_with(pack) && full_name.substr(pack.size()).starts_with('.') &&
         *this == divided_at(full_name, pack.size());
}

std::vector<std::string_view> packs_seen_by(std::string_view pack,
                                            std::span<const std::string> uses) {
  std::vector<std::string_view> packs;
  while (!pack.empty()) {
    packs.push_back(pack);
    const std::size_t dot = pack.rfind('.');
    pack = pack.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  packs.insert(packs.end(), uses.begin(), uses.end());
  packs.emplace_back();
  return packs;
}

}  // namespace dimly::detail
