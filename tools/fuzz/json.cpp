#include "json.hpp"

#include <map>
#include <random>
#include <vector>

namespace dimly::fuzz {
namespace {

/// The value that the text starts with, if no string in it has an escaped quote.
std::string_view first_value(std::string_view text) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    is_in_string ^= c == '"';
    if (is_in_string) continue;
    depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    if (depth < 0 || (depth == 0 && c == ',')) return text.substr(0, at);
  }
  return text;
}

}  // namespace

std::optional<std::string> change_json(std::string_view text, unsigned seed) {
  constexpr std::size_t kMostRemembered = 128, kMostKeys = 512;
  static std::map<std::string, std::vector<std::string>, std::less<>> seen;
  std::minstd_rand random(seed);
  const std::size_t end = text.starts_with('{') ? text.find("\":", random() % text.size()) : 0;
  if (end == 0 || end == std::string_view::npos) return std::nullopt;
  const std::size_t start = text.rfind('"', end - 1) + 1;
  const std::string_view old = first_value(text.substr(end + 2));
  if (seen.size() > kMostKeys) seen.clear();
  std::vector<std::string>& values = seen[std::string(text.substr(start, end - start))];
  (values.size() < kMostRemembered ? values.emplace_back() : values[random() % values.size()]) =
      old;
  return std::string(text.substr(0, end + 2))
      .append(values[random() % values.size()])
      .append(text.substr(end + 2 + old.size()));
}

}  // namespace dimly::fuzz
