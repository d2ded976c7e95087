// Messages on standard input and output, each after a Content-Length header.
#pragma once

#include <dimly/error.hpp>
#include <string>
#include <string_view>

namespace dimly::lsp {

class Connection {
 public:
  /// The next message, or nothing once the client has left. After an error none can be found.
  Result<std::optional<std::string>> receive();
  /// Whether more input comes within this many milliseconds.
  bool has_input(int patience) const;
  static void send(std::string_view message);

 private:
  bool read_more();

  std::string buffer_;
};

}  // namespace dimly::lsp
