#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

namespace dimly::detail {

/// Bytes in pieces, most of them borrowed, so that weights are copied only to where they go.
class Rope {
 public:
  void borrow(std::string_view bytes) {
    size_ += bytes.size();
    if (!pieces_.empty() && pieces_.back().data() + pieces_.back().size() == bytes.data()) {
      pieces_.back() = {pieces_.back().data(), pieces_.back().size() + bytes.size()};
    } else if (!bytes.empty()) {
      pieces_.push_back(bytes);
    }
  }
  void own(std::string bytes) { borrow(owned_.emplace_back(std::move(bytes))); }
  void append(Rope&& other) {
    for (const std::string_view piece : other.pieces_) borrow(piece);
    owned_.splice(owned_.end(), other.owned_);
  }

  std::size_t size() const { return size_; }
  const std::vector<std::string_view>& pieces() const { return pieces_; }

 private:
  std::vector<std::string_view> pieces_;
  std::list<std::string> owned_;
  std::size_t size_ = 0;
};

}  // namespace dimly::detail
