// Reads protocol buffers in place.
#pragma once

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "interpreter/platform/hints.hpp"
#include "interpreter/platform/snapshot.hpp"
#include "interpreter/support/arena.hpp"

namespace dimly::detail {

/// Fields are named by tag and wire type together, so one of the wrong type is skipped as unknown.
constexpr std::uint32_t varint_field(std::uint32_t tag) { return tag << 3U; }
constexpr std::uint32_t fixed64_field(std::uint32_t tag) { return tag << 3U | 1U; }
constexpr std::uint32_t bytes_field(std::uint32_t tag) { return tag << 3U | 2U; }
constexpr std::uint32_t fixed32_field(std::uint32_t tag) { return tag << 3U | 5U; }

/// A message's fields one by one. Malformed bytes throw a `protozero::exception`.
class Fields : public protozero::pbf_reader {
 public:
  explicit Fields(std::string_view message) : pbf_reader(message.data(), message.size()) {}

  std::uint32_t field() const { return tag_and_type(); }
  DIMLY_FLATTEN std::string_view bytes() {
    const protozero::data_view view = get_view();
    return {view.data(), view.size()};
  }
  /// Where the next field starts.
  const char* position() const { return data().data(); }
};

/// The last occurrence of a string field; its `data()` is null if there is none.
inline std::string_view find_bytes(std::string_view message, std::uint32_t field) {
  std::string_view found;
  for (Fields fields(message); fields.next();) {
    if (fields.field() == field) {
      found = fields.bytes();
    } else {
      fields.skip();
    }
  }
  return found;
}

/// The last occurrence of an integer field, or 0.
inline std::int64_t find_integer(std::string_view message, std::uint32_t field) {
  std::int64_t found = 0;
  for (Fields fields(message); fields.next();) {
    if (fields.field() == field) {
      found = fields.get_int64();
    } else {
      fields.skip();
    }
  }
  return found;
}

/// Calls `visit` with each occurrence of a string or message field.
template <typename Visit>
void for_each_bytes(std::string_view message, std::uint32_t field, Visit visit) {
  for (Fields fields(message); fields.next();) {
    if (fields.field() == field) {
      visit(fields.bytes());
    } else {
      fields.skip();
    }
  }
}

using Messages = std::vector<std::string_view>;

inline Messages find_all(std::string_view message, std::uint32_t field) {
  Messages found;
  for_each_bytes(message, field, [&](std::string_view bytes) { found.push_back(bytes); });
  return found;
}

/// A message field. Protobuf merges one that is given several times, which is to join its parts;
/// `room` then holds them. Its `data()` is null if there is none.
inline std::string_view find_message(std::string_view message, std::uint32_t field, Arena& room) {
  std::string_view last;
  std::size_t size = 0;
  for_each_bytes(message, field, [&](std::string_view part) { size += (last = part).size(); });
  if (size == last.size()) return last;
  char* const start = room.allocate<char>(size);
  char* end = start;
  for_each_bytes(message, field, [&](auto part) { end = std::ranges::copy(part, end).out; });
  return {start, size};
}

/// Moves on to the next field, once its key and its length or number are loaded.
inline bool next_loaded(Fields& fields, Snapshot& source) {
  const std::size_t head = 2 * static_cast<std::size_t>(protozero::max_varint_length);
  source.load({fields.position(), std::min(head, fields.length())});
  return fields.next();
}

/// A message of up to this size is loaded whole: so is a page in any case, and inference may want
/// the elements of a constant.
inline std::size_t largest_small_message(const Limits& limits) {
  return std::max<std::size_t>(
      4096, std::min<std::size_t>(limits.contents, 1U << 28U) * protozero::max_varint_length);
}

/// Loads a message but for the weights in it. `Schema` names the kinds of message in its `Part`,
/// which has a `Plain` that is loaded whole and a `Bulk` that is not loaded, and in `kEdges` the
/// fields that are not plain. Graphs may nest, and the reader refuses one that is too deep.
template <typename Schema>
void load_structure(Snapshot& source, const Limits& limits, std::string_view message,
                    typename Schema::Part part, std::size_t graphs = 0) {
  using Part = typename Schema::Part;
  if (message.size() <= largest_small_message(limits) || part == Part::Plain) {
    return source.load(message);
  }
  if (part == Part::Bulk || graphs > limits.graph_nesting + 1) return;
  try {
    for (Fields fields(message); next_loaded(fields, source);) {
      if (fields.wire_type() != protozero::pbf_wire_type::length_delimited) {
        fields.skip();
        continue;
      }
      Part inner = Part::Plain;
      for (const auto& edge : Schema::kEdges) {
        if (edge.outer == part && edge.field == fields.field()) inner = edge.inner;
      }
      load_structure<Schema>(source, limits, fields.bytes(), inner,
                             graphs + (inner == Part::Graph ? 1 : 0));
    }
  } catch (const protozero::exception&) {
    // The reader will meet the same bytes, and report them.
    return;
  }
}

/// A field of one kind of message that holds another.
template <typename Part>
struct MessageEdge {
  Part outer;
  std::uint32_t field;
  Part inner;
};

}  // namespace dimly::detail
