#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_one_of(std::string_view& text, std::string_view letters) {
  const bool is_there = text.find_first_of(letters) == 0;
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

/// `-12.5e3` as `-125e2`. The point is all that a locale spells in its own way.
std::optional<std::string> without_point(std::string_view text) {
  std::string number = take_one_of(text, "-") ? "-" : "";
  if (text.find_first_of("iInN") == 0) return number.append(text);
  number += take_digits(text);
  const std::string_view fraction = take_one_of(text, ".") ? take_digits(text) : "";
  std::int64_t exponent = 0;
  if (take_one_of(text, "eE")) {
    const std::int64_t sign = text.starts_with('-') ? -1 : 1;
    take_one_of(text, "+-");
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    exponent = sign * number_in<std::int32_t>(digits).value_or(INT32_MAX);
  }
  if (!text.empty()) return std::nullopt;
  return number.append(fraction) + 'e' + std::to_string(exponent - std::ssize(fraction));
}

}  // namespace

std::optional<double> real_by_strtod(std::string_view text) {
  const std::optional<std::string> plain = without_point(text);
  if (!plain) return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const double real = std::strtod(plain->c_str(), &end);
  const bool is_lost = errno == ERANGE && (real == 0 || std::isinf(real));
  return end == plain->c_str() + plain->size() && !is_lost ? std::optional(real) : std::nullopt;
}

std::optional<double> real_in(std::string_view text) {
#ifdef __cpp_lib_to_chars
  return number_in<double>(text);
#else
  return real_by_strtod(text);
#endif
}

}  // namespace dimly
