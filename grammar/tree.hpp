// The syntax tree that every grammar builds.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace dimly::grammar {

/// `text` points into the parsed text, which must outlive the tree.
template <typename Kind>
struct Tree {
  Kind kind{};
  std::string_view text;
  std::vector<Tree> children;

  const Tree& operator[](std::size_t index) const { return children[index]; }

  /// The first child of this kind, or null.
  const Tree* find(Kind wanted) const {
    for (const Tree& child : children) {
      if (child.kind == wanted) return &child;
    }
    return nullptr;
  }
};

/// The trees of a text, or its first mistake.
template <typename Kind>
struct Parsed {
  std::vector<Tree<Kind>> trees;
  std::optional<Diagnostic> mistake;
  /// Just past what was parsed.
  const char* end = nullptr;
};

}  // namespace dimly::grammar
