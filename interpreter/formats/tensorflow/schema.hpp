// The fields of TensorFlow's messages that inference reads.
#pragma once

#include "interpreter/formats/protobuf.hpp"

namespace dimly::detail::tensorflow {

namespace saved_model {
constexpr auto kSchemaVersion = varint_field(1), kMetaGraphs = bytes_field(2);
}
namespace meta_graph {
constexpr auto kInfo = bytes_field(1), kGraph = bytes_field(2), kSaver = bytes_field(3),
               kCollections = bytes_field(4), kSignatures = bytes_field(5),
               kObjects = bytes_field(7);
// Of the messages inside it.
constexpr auto kTags = bytes_field(4), kSaverFilename = bytes_field(1);
}  // namespace meta_graph
namespace signature_def {
constexpr auto kInputs = bytes_field(1), kOutputs = bytes_field(2);
}
namespace tensor_info {
constexpr auto kName = bytes_field(1), kDType = varint_field(2), kShape = bytes_field(3),
               kSparse = bytes_field(4), kComposite = bytes_field(5);
// Of the messages inside it.
constexpr auto kValues = bytes_field(1), kIndices = bytes_field(2), kDenseShape = bytes_field(3),
               kComponents = bytes_field(2);
}  // namespace tensor_info
namespace graph_def {
constexpr auto kNodes = bytes_field(1), kLibrary = bytes_field(2), kVersions = bytes_field(4),
               kDebugInfo = bytes_field(5);
// Of the messages inside it.
constexpr auto kFunctions = bytes_field(1), kProducer = varint_field(1);
}  // namespace graph_def
namespace function_def {
constexpr auto kSignature = bytes_field(1), kNodes = bytes_field(3), kReturns = bytes_field(4),
               kControlReturns = bytes_field(6);
}
namespace op_def {
constexpr auto kName = bytes_field(1), kInputs = bytes_field(2), kOutputs = bytes_field(3);
}
namespace arg_def {
constexpr auto kName = bytes_field(1), kNumberAttribute = bytes_field(5),
               kTypeListAttribute = bytes_field(6);
}
namespace node_def {
constexpr auto kName = bytes_field(1), kOp = bytes_field(2), kInputs = bytes_field(3),
               kAttributes = bytes_field(5);
}
/// A list has its items under the same numbers, but for functions.
namespace attr_value {
constexpr auto kList = bytes_field(1), kString = bytes_field(2), kInt = varint_field(3),
               kPackedInts = bytes_field(3), kFloat = fixed32_field(4),
               kPackedFloats = bytes_field(4), kBool = varint_field(5),
               kPackedBools = bytes_field(5), kType = varint_field(6),
               kPackedTypes = bytes_field(6), kShape = bytes_field(7), kTensor = bytes_field(8),
               kPlaceholder = bytes_field(9), kListedFunction = bytes_field(9),
               kFunction = bytes_field(10);
}
namespace name_attr_list {
constexpr auto kName = bytes_field(1), kAttributes = bytes_field(2);
}
namespace shape_proto {
constexpr auto kDims = bytes_field(2), kUnknownRank = varint_field(3), kSize = varint_field(1);
}
namespace tensor_proto {
constexpr auto kDType = varint_field(1), kShape = bytes_field(2), kContent = bytes_field(4),
               kStrings = bytes_field(8);
/// Numbers may be packed or not, so these are bare tags.
constexpr std::uint32_t kFloats = 5, kDoubles = 6, kInts = 7, kComplexFloats = 9, kInt64s = 10,
                        kBools = 11, kComplexDoubles = 12, kHalves = 13, kUInt32s = 16,
                        kUInt64s = 17, kFloat8s = 18;
}  // namespace tensor_proto
namespace map_entry {
constexpr auto kKey = bytes_field(1), kValue = bytes_field(2);
}

/// One entry of a map with strings for keys.
struct Entry {
  std::string_view key;
  std::string_view value;
};
using Entries = std::vector<Entry>;

inline Entry entry_of(std::string_view message) {
  return {find_bytes(message, map_entry::kKey), find_bytes(message, map_entry::kValue)};
}

/// Sorts by key, as a file may have any order. Of two entries with one key, the later counts.
void settle(Entries& entries);

/// A map field, settled.
Entries entries_of(std::string_view message, std::uint32_t field);

/// Null if settled entries lack the key.
inline const Entry* find_entry(const Entries& entries, std::string_view key) {
  const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::key);
  return found != entries.end() && found->key == key ? &*found : nullptr;
}

/// Empty, as a message with no fields is, if they lack it.
inline std::string_view value_of(const Entries& entries, std::string_view key) {
  const Entry* entry = find_entry(entries, key);
  return entry != nullptr ? entry->value : std::string_view();
}

}  // namespace dimly::detail::tensorflow
