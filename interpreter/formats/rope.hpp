#pragma once

#include <list>
#include <memory>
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
  void own(std::string_view bytes) { bytes.copy(room(bytes.size()), bytes.size()); }
  /// Appends so many bytes, for the caller to fill.
  char* room(std::size_t size) {
    char* bytes = owned_.emplace_back(new char[size]).get();
    borrow({bytes, size});
    return bytes;
  }
  void append(Rope&& other) {
    for (const std::string_view piece : other.pieces_) borrow(piece);
    owned_.splice(owned_.end(), other.owned_);
  }

  std::size_t size() const { return size_; }
  const std::vector<std::string_view>& pieces() const { return pieces_; }

 private:
  std::vector<std::string_view> pieces_;
  std::list<std::unique_ptr<char[]>> owned_;
  std::size_t size_ = 0;
};

}  // namespace dimly::detail
