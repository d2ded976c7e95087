#include "connection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <dimly/limits.hpp>

#include "interpreter/platform/process.hpp"

namespace dimly::lsp {
namespace {

constexpr std::string_view kHeaderEnd = "\r\n\r\n";
constexpr std::size_t kLongestHeader = 4096;

Result<std::size_t> content_length(std::string header) {
  constexpr std::string_view kField = "content-length:";
  for (char& byte : header)
    byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  const std::size_t field = header.find(kField);
  const std::size_t digits =
      field == std::string::npos ? field : header.find_first_not_of(' ', field + kField.size());
  std::size_t length = 0;
  if (digits == std::string::npos ||
      std::from_chars(&header[digits], header.data() + header.size(), length).ec != std::errc()) {
    return Error{Error::Kind::Malformed, "a message from the editor has no valid Content-Length"};
  }
  if (length <= Limits().text_bytes) return length;
  return Error{Error::Kind::Limit,
               fmt::format("a message has {} bytes (limit: text_bytes)", length)};
}

}  // namespace

Result<std::optional<std::string>> Connection::receive() {
  std::size_t header = 0;
  while ((header = buffer_.find(kHeaderEnd)) == std::string::npos) {
    if (buffer_.size() > kLongestHeader) {
      return Error{Error::Kind::Malformed, "expected the header of a message from an editor"};
    }
    if (!read_more()) return {std::nullopt};
  }
  const Result<std::size_t> length = content_length(buffer_.substr(0, header));
  if (!length) return length.error();
  const std::size_t start = header + kHeaderEnd.size();
  while (buffer_.size() < start + *length) {
    if (!read_more()) return {std::nullopt};
  }
  std::string message = buffer_.substr(start, *length);
  buffer_.erase(0, start + *length);
  return {std::move(message)};
}

bool Connection::has_input(int patience) const {
  return !buffer_.empty() || input_arrives(std::chrono::milliseconds(patience));
}

void Connection::send(std::string_view message) {
  const std::string whole =
      fmt::format("Content-Length: {}{}{}", message.size(), kHeaderEnd, message);
  std::fwrite(whole.data(), 1, whole.size(), stdout);
  std::fflush(stdout);
}

bool Connection::read_more() {
  std::array<char, std::size_t{1} << 16> bytes{};
  const std::size_t count = read_input(bytes);
  buffer_.append(bytes.data(), count);
  return count > 0;
}

}  // namespace dimly::lsp
