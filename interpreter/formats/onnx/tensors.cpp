#include "interpreter/formats/onnx/tensors.hpp"

#include <fmt/core.h>

#include <dimly/onnx_element_types.hpp>
#include <utility>

#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail::onnx {
namespace {

/// Where each of a sparse tensor's values lies. `indices` has that, or else its coordinates.
std::optional<std::size_t> sparse_position(const Contents& indices, std::size_t value,
                                           std::span<const std::int64_t> dims, std::size_t count) {
  const bool is_flat = indices.shape.size() == 1;
  const std::size_t width = is_flat ? 1 : dims.size();
  std::size_t position = 0;
  for (std::size_t axis = 0; axis < width; ++axis) {
    const auto* index = std::get_if<Dim>(&indices.elements[value * width + axis]);
    const std::size_t size = is_flat ? count : static_cast<std::size_t>(dims[axis]);
    if (index == nullptr || static_cast<std::size_t>(index->number()) >= size) return std::nullopt;
    position = position * size + static_cast<std::size_t>(index->number());
  }
  return position;
}

template <typename T>
void append_bytes(std::string& key, std::span<const T> items) {
  key.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

}  // namespace

void TensorReader::add_dim(std::int64_t size) {
  dims_.push_back(size);
  check_rank(dims_.size(), file_.limits);
  if (size < 0) {
    fail_graph(Error::Kind::Malformed,
               fmt::format("the constant '{}' has a negative size, {}",
                           is_sparse_ ? name_ : find_bytes(message_, tensor_proto::kName), size));
  }
}

void TensorReader::load(std::string_view message) {
  message_ = message;
  name_ = raw_data_ = {};
  dims_.clear();
  dtype_ = ScalarType::Undefined;
  is_external_ = is_sparse_ = false;
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
      case tensor_proto::kDims:
        add_dim(fields.get_int64());
        break;
      case tensor_proto::kPackedDims:
        for (const std::int64_t size : fields.get_packed_int64()) add_dim(size);
        break;
      case tensor_proto::kDataType:
        dtype_ = element_type_of(fields.get_int64());
        break;
      case tensor_proto::kName:
        name_ = fields.bytes();
        break;
      case tensor_proto::kRawData:
        raw_data_ = fields.bytes();
        break;
      case tensor_proto::kDataLocation:
        is_external_ = fields.get_int64() == 1;
        break;
      default:
        fields.skip();
    }
  }
  if (is_external_) file_.has_external_data = true;
}

void TensorReader::load_sparse(std::string_view message) {
  load(find_message(message, sparse_tensor_proto::kValues, file_.program.strings));
  message_ = message;
  is_sparse_ = true;
  dims_.clear();
  for (Fields fields(message); fields.next();) {
    if (fields.field() == sparse_tensor_proto::kDims) {
      add_dim(fields.get_int64());
    } else if (fields.field() == sparse_tensor_proto::kPackedDims) {
      for (const std::int64_t size : fields.get_packed_int64()) add_dim(size);
    } else {
      fields.skip();
    }
  }
}

std::optional<std::size_t> TensorReader::count_worth_reading() const {
  return detail::count_worth_reading(dtype_, dims_, file_.limits);
}

void TensorReader::append_key(std::string& key) const {
  const bool is_read = count_worth_reading().has_value();
  const bool is_raw = !is_external_ && !is_sparse_ && raw_data_.data() != nullptr;
  const std::array<std::size_t, 2> head = {dims_.size(), static_cast<std::size_t>(dtype_) << 2U |
                                                             (is_read ? 2U : 0U) |
                                                             (is_raw ? 1U : 0U)};
  append_bytes<std::size_t>(key, head);
  append_bytes<std::int64_t>(key, dims_);
  if (is_read) key += is_raw ? raw_data_ : message_;
}

Type TensorReader::type() const {
  Type type = Type::tensor(dtype_, {dims_.begin(), dims_.end()});
  if (const std::optional<std::size_t> count = count_worth_reading()) {
    // Too few or too many are no error: tools that strip weights leave the shape behind.
    std::vector<Element> found = elements(*count);
    if (found.size() == *count) type.contents = Contents{dims_, std::move(found)};
  }
  return type;
}

std::vector<Element> TensorReader::elements(std::size_t count) const {
  if (is_sparse_) return sparse_elements(count);
  if (is_external_) return raw_elements(dtype_, count, read_external(count * byte_width(dtype_)));
  if (raw_data_.data() != nullptr) return raw_elements(dtype_, count, raw_data_);
  return listed_elements(count);
}

std::vector<Element> TensorReader::sparse_elements(std::size_t count) const {
  const auto contents_of = [&](std::uint32_t field) {
    TensorReader part(file_);
    part.load(find_message(message_, field, file_.program.strings));
    return part.type().contents;
  };
  const std::optional<Contents> values = contents_of(sparse_tensor_proto::kValues);
  const std::optional<Contents> indices = contents_of(sparse_tensor_proto::kIndices);
  if (!values || !indices) return {};
  const std::size_t width = indices->shape.size() == 1 ? 1 : dims_.size();
  if (indices->elements.size() != values->elements.size() * width) return {};
  std::vector<Element> dense(count, element_of(dtype_, 0));
  for (std::size_t at = 0; at < values->elements.size(); ++at) {
    const std::optional<std::size_t> position = sparse_position(*indices, at, dims_, count);
    if (!position) return {};
    dense[*position] = values->elements[at];
  }
  return dense;
}

/// Stops soon after `count`.
std::vector<Element> TensorReader::listed_elements(std::size_t count) const {
  using namespace tensor_proto;
  std::vector<Element> elements;
  const auto add = [&](std::uint64_t bits) { elements.push_back(element_of(dtype_, bits)); };
  const auto add_all = [&](const auto& packed) {
    for (auto at = packed.begin(); at != packed.end() && elements.size() <= count; ++at) add(*at);
  };
  for (Fields fields(message_); elements.size() <= count && fields.next();) {
    switch (fields.field()) {
      case kFloats:
        add(fields.get_fixed32());
        break;
      case kDoubles:
        add(fields.get_fixed64());
        break;
      case kInt32s:
      case kInt64s:
      case kUInt64s:
        add(fields.get_uint64());
        break;
      case kPackedFloats:
        add_all(fields.get_packed_fixed32());
        break;
      case kPackedDoubles:
        add_all(fields.get_packed_fixed64());
        break;
      case kPackedInt32s:
      case kPackedInt64s:
      case kPackedUInt64s:
        add_all(fields.get_packed_uint64());
        break;
      case kStrings:
        if (dtype_ != ScalarType::String) return {};
        elements.emplace_back(std::string(fields.bytes()));
        break;
      default:
        fields.skip();
    }
  }
  return elements;
}

/// Empty unless the file is there, with just that many bytes for the tensor.
std::string TensorReader::read_external(std::size_t size) const {
  std::string_view location;
  std::optional<std::size_t> offset = 0;
  std::optional<std::size_t> length = size;
  for_each_bytes(message_, tensor_proto::kExternalData, [&](std::string_view entry) {
    const std::string_view key = find_bytes(entry, entry_proto::kKey);
    const std::string_view value = find_bytes(entry, entry_proto::kValue);
    if (key == "location") location = value;
    if (key == "offset") offset = number_in<std::size_t>(value);
    if (key == "length") length = number_in<std::size_t>(value);
  });
  const Result<std::string> bytes =
      offset && length == size
          ? read_external_data(file_, location, *offset, size)
          : Error{Error::Kind::Malformed, "the offset or the length does not fit the tensor"};
  if (bytes) return *bytes;
  unread_ =
      fmt::format("the data file '{}' could not be read: {}", location, bytes.error().message);
  return {};
}

}  // namespace dimly::detail::onnx
