// Changes to protocol buffers that keep them well-formed. Changing bytes at random breaks the
// lengths of the messages around them, and so seldom gets past the reader.
#pragma once

#include "calls.hpp"

namespace dimly::fuzz {

class ModelChanger {
 public:
  /// `change_bytes` changes what is no message.
  ModelChanger(CallMaker& calls, std::function<std::string(std::string_view)> change_bytes)
      : calls_(calls), change_bytes_(std::move(change_bytes)) {}

  std::string change(std::string_view model, unsigned seed);

 private:
  /// The keys of a message's field and of the fields around it, a byte each, innermost lowest.
  using Path = std::uint16_t;

  std::string change_message(std::string_view message, Path path);
  std::string change_field(const std::string& field, Path path);
  void add_node(std::vector<std::string>& graph, bool is_main);
  std::size_t below(std::size_t count) { return random_() % count; }

  CallMaker& calls_;
  std::function<std::string(std::string_view)> change_bytes_;
  std::minstd_rand random_;
  /// Some of the fields that were seen in each kind of message, for moving between models.
  std::map<Path, std::vector<std::string>> seen_;
};

}  // namespace dimly::fuzz
