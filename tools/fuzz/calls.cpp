#include "calls.hpp"

#include <cmath>
#include <dimly/conformance.hpp>

#include "interpreter/platform/files.hpp"

namespace dimly::fuzz {
namespace {

constexpr std::int64_t kExtremes[] = {INT64_MAX,  INT64_MAX - 1, INT64_MIN,     INT64_MIN + 1,
                                      INT32_MAX,  INT32_MIN,     INT64_MAX / 2, 4294967296,
                                      3037000500, 255,           257,           1000};
constexpr double kFloats[] = {0, 1, -1, 0.5, 2, 1.5, -0.0, 1e-30, 1e19, -1e38, HUGE_VAL, NAN};
constexpr const char* kStrings[] = {
    "",      "a",        "NCHW",       "NHWC",      "NCHW_VECT_C",     "SAME",
    "VALID", "EXPLICIT", "SAME_UPPER", "ab,bc->ac", "...a->",          "->",
    "aa,",   "3 4",      "-",          "1 2 0,1:-", "\x08\x01\x12\x7f"};

constexpr auto kLastType = static_cast<std::size_t>(ScalarType::UInt7);

}  // namespace

std::optional<Call> Call::parse(std::string_view line) {
  // The attributes' strings may hold colons too.
  for (auto colon = line.find(':'); colon != line.npos; colon = line.find(':', colon + 1)) {
    Result<OpReference> op = OpReference::parse(line.substr(0, colon));
    if (!op) continue;
    Result<std::vector<Type>> inputs = parse_types(line.substr(colon + 1));
    if (!inputs) break;
    return Call{*std::move(op), *std::move(inputs)};
  }
  return std::nullopt;
}

std::string Call::to_string() const { return op.to_string() + ": " + dimly::to_string(inputs); }

// NOLINTNEXTLINE(bugprone-random-generator-seed): a run must be repeatable.
CallMaker::CallMaker(const Registry& registry, const std::filesystem::path& root)
    : names_(registry.op_names()) {
  std::vector<Error> unread;
  const Paths folders = {root / "ops", root / "tests/recorded"};
  for (const auto& path : find_files(folders, {FileKind::Rules, FileKind::Cases}, unread)) {
    read_cases(registry, path);
  }
  if (!unread.empty()) throw BadResult(unread[0]);
}

void CallMaker::read_cases(const Registry& registry, const std::filesystem::path& path) {
  const auto parse = kind_of_file(path) == FileKind::Rules ? Suite::parse_examples : Suite::parse;
  const Suite suite = *parse(*read_text_file(path), path.string(), registry);
  for (const Case& item : suite.cases) {
    if (auto call = Call::parse(item.id())) known_[call->op.name].push_back(*std::move(call));
  }
}

Call CallMaker::known_call(const std::string& op) {
  const auto found = known_.find(op);
  if (found != known_.end()) return among(found->second);
  return {{op}, std::vector<Type>(below(6))};
}

Call CallMaker::make() {
  // TensorFlow has most ops, but the others' rules are longer.
  const std::string& first = among(names_);
  Call call = known_call(first.starts_with("tf.") ? among(names_) : first);
  change(call);
  return call;
}

void CallMaker::change(Call& call) {
  do {
    change_once(call);
  } while (below(3) != 0);
}

void CallMaker::change_once(Call& call) {
  const std::size_t choice = below(24);
  if (choice == 0) {
    call.op.version = 1 + below(28);
  } else if (choice == 1) {
    call.op.outputs = below(3) == 0 ? std::nullopt : std::optional(below(6));
  } else if (choice < 4) {
    change_input_list(call.inputs);
  } else if (choice < 11 || call.inputs.empty()) {
    change_attributes(call);
  } else {
    change(among(call.inputs));
  }
}

template <typename T>
void CallMaker::change_length(std::vector<T>& items, const T& fresh) {
  const auto place = items.begin() + static_cast<std::ptrdiff_t>(below(items.size() + 1));
  if (place != items.end() && below(2) == 0) {
    items.erase(place);
  } else {
    items.insert(place, items.empty() || below(2) == 0 ? fresh : T(among(items)));
  }
}

void CallMaker::change_input_list(std::vector<Type>& inputs) {
  if (inputs.empty() || below(2) == 0) return change_length(inputs, Type());
  among(inputs) = below(2) == 0 ? Type{Type::Kind::Absent} : Type(among(inputs));
}

void CallMaker::change_attributes(Call& call) {
  Attributes& attributes = call.op.attributes;
  if (!attributes.empty() && below(3) != 0) {
    const auto chosen = attributes.begin() + static_cast<std::ptrdiff_t>(below(attributes.size()));
    if (below(6) != 0) return change(chosen->second);
    attributes.erase(chosen);
    return;
  }
  const Attributes others = known_call(call.op.name).op.attributes;
  if (others.empty()) return;
  const auto& borrowed = among(others);
  std::erase_if(attributes, [&](const auto& old) { return old.first == borrowed.first; });
  attributes.push_back(borrowed);
}

void CallMaker::change(Attribute& attribute) {
  Attribute::Value& value = attribute.value;
  if (auto* list = std::get_if<Attribute::List>(&value)) {
    if (below(6) == 0) return list->clear();
    if (!list->empty() && below(2) == 0) return change(among(*list));
    change_length(*list, list->empty() ? Attribute(any_integer()) : Attribute(list->front()));
  } else if (auto* text = std::get_if<std::string>(&value)) {
    if (text->empty() || below(2) == 0) {
      *text = among(kStrings);
    } else {
      text->replace(below(text->size()), below(3), below(3), among(*text));
    }
  } else if (auto* type = std::get_if<Type>(&value)) {
    change(*type);
  } else if (auto* truth = std::get_if<bool>(&value)) {
    *truth = !*truth;
  } else if (std::holds_alternative<double>(value)) {
    value = any_float();
  } else if (std::holds_alternative<ScalarType>(value)) {
    value = any_dtype();
  } else if (std::holds_alternative<std::int64_t>(value)) {
    value = any_integer();
  }
}

void CallMaker::change(Type& type) {
  using enum Type::Kind;
  constexpr Type::Kind kContainers[] = {Sequence, Sequence, Optional, Sparse, Map};
  if (!type.inner.empty() && below(2) == 0) return change(among(type.inner));
  if (type.kind == Sequence && below(2) == 0) return void(type.length = any_size());
  if (type.kind != Tensor) return void(type = type.inner.empty() ? Type() : Type(type.inner[0]));
  const std::size_t choice = below(32);
  if (choice == 0) {
    type = {.kind = among(kContainers), .inner = {type}};
    if (type.kind == Map) type.dtype = ScalarType::Long;
  } else if (choice == 1) {
    change_length(type.inner, Type::tensor(any_dtype(), {any_size()}));
  } else if (choice < 5) {
    type.dtype = below(2) == 0 ? any_dtype() : ScalarType::Undefined;
    if (type.contents) fill(type);
  } else if (choice < 8) {
    type.has_rank = below(2) == 0;
    type.dims.assign(type.has_rank ? below(7) : 0, any_size());
    if (below(2) == 0) type.contents.reset();
  } else if (choice < 14) {
    fill(type);
  } else if (choice < 24 && type.contents && !type.contents->elements.empty()) {
    among(type.contents->elements) = any_element(type.dtype);
  } else if (choice < 27 && !type.dims.empty()) {
    among(type.dims) = any_size();
  } else {
    type.has_rank = true;
    change_length(type.dims, any_size());
    if (type.contents && below(4) != 0) fill(type);
  }
}

/// Contents follow the shape where it is small, but need not.
void CallMaker::fill(Type& type) {
  Contents& contents = type.contents.emplace();
  std::int64_t count = 1;
  const std::size_t rank = type.has_rank && below(8) != 0 ? type.dims.size() : below(3);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Dim dim = axis < type.dims.size() ? type.dims[axis] : Dim();
    const bool is_small = dim.is_number() && dim.number() <= 8 && count < 16;
    count *=
        contents.shape.emplace_back(is_small ? dim.number() : std::ssize(type.inner) + below(3));
  }
  for (; count > 0; --count) contents.elements.push_back(any_element(type.dtype));
}

Element CallMaker::any_element(ScalarType dtype) {
  if (dtype == ScalarType::Undefined && below(3) == 0) dtype = any_dtype();
  if (below(10) == 0) return Dim();
  if (dtype == ScalarType::Bool) return below(2) == 0;
  if (dtype == ScalarType::String) return std::string(among(kStrings));
  if (notation_name(dtype).find("float") != std::string_view::npos) return any_float();
  return below(5) == 0 ? any_size() : any_integer();
}

Dim CallMaker::any_size() {
  static const std::vector<Dim> kOpen = Type::parse("[?,?,?,n,n,m,n+1,2*m,n//2,n*m,n-3]")->dims;
  if (below(3) == 0) return among(kOpen);
  const std::int64_t number = any_integer();
  return number < 0 ? -(number + 1) : number;
}

std::int64_t CallMaker::any_integer() {
  constexpr std::int64_t kSmall[] = {0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 8, -1, -1, -2, -3, -5};
  return below(6) == 0 ? among(kExtremes) : among(kSmall);
}

double CallMaker::any_float() { return among(kFloats); }

ScalarType CallMaker::any_dtype() {
  using enum ScalarType;
  constexpr ScalarType kCommon[] = {Long,   Int,  Float,    Double, Bool,
                                    String, Half, Resource, Variant};
  return below(3) == 0 ? static_cast<ScalarType>(1 + below(kLastType)) : among(kCommon);
}

}  // namespace dimly::fuzz
