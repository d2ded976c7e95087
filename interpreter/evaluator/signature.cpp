#include "interpreter/evaluator/signature.hpp"

#include <fmt/format.h>

#include "interpreter/platform/hints.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Count = Port::Count;
using Kind = Value::Kind;

std::string names_in(TypeMask mask) {
  std::string text;
  for (unsigned bit = 1; bit < 64; ++bit) {
    if ((mask >> bit & 1U) == 0) continue;
    text += text.empty() ? "" : mask >> bit == 1 ? " or " : ", ";
    text += notation_name(static_cast<ScalarType>(bit));
  }
  return text;
}

class SignatureMatcher {
 public:
  SignatureMatcher(Evaluator& evaluator, Value* frame)
      : evaluator_(evaluator),
        binding_(*evaluator.active.binding),
        rule_(*binding_.rule),
        inputs_(evaluator.active.inputs),
        frame_(frame) {}

  DIMLY_ALWAYS_INLINE bool run() {
    const bool is_plain = rule_.has_plain_inputs && inputs_.size() == rule_.inputs.size();
    if (!(is_plain ? take_plain() : take_all())) return false;
    for (const std::uint32_t slot : rule_.inferred) {
      if (frame_[slot].is_failed()) frame_[slot] = rule_.attributes[slot].fallback;
    }
    if (!rule_.reads_input_types) return true;
    return std::ranges::all_of(rule_.inputs, [&](const Port& port) { return complete(port); });
  }

 private:
  bool take_plain() {
    for (const Port& port : rule_.inputs) {
      const Value input = frame_[port.slot] = inputs_[next_++];
      if (!take(port, input, port.type_slot != kNoSlot ? frame_ + port.type_slot : nullptr))
        return false;
    }
    return true;
  }

  bool take_all() {
    const bool is_packed = has_packed_lists();
    if (!is_packed && !measure_lists()) return false;
    for (const Port& port : rule_.inputs) {
      const bool is_taken = port.is_packed || (is_packed && port.is_list()) ? take_packed(port)
                            : port.is_list()                                ? take_list(port)
                                                                            : take_one(port);
      if (!is_taken) return false;
    }
    return next_ == inputs_.size() || miscounted();
  }

  static std::uint32_t length_slot(const Port& port) {
    return port.count == Count::Counted   ? port.count_slot
           : port.count == Count::PerType ? port.type_slot
                                          : kNoSlot;
  }

  std::optional<std::size_t> told_length(const Port& port) const {
    const Value told = length_slot(port) != kNoSlot ? frame_[length_slot(port)] : Value();
    if (told.is_list()) return told.size;
    if (!told.is_int()) return std::nullopt;
    return static_cast<std::size_t>(std::clamp<std::int64_t>(told.integer, 0, kHighest >> 16));
  }

  /// Whether each `T...` is given as one `list(...)`. A lone `xs...` takes anything, and so takes
  /// that for one of its items.
  bool has_packed_lists() const {
    std::size_t lists = 0;
    bool is_typed = false;
    bool has_packed = false;
    for (std::size_t at = 0; at < rule_.inputs.size(); ++at) {
      if (!rule_.inputs[at].is_list()) continue;
      if (at >= inputs_.size() || inputs_[at].is_none()) return false;
      if (!is_packed_list(inputs_[at]) && !inputs_[at].tensor->says_nothing()) return false;
      ++lists;
      is_typed |= !rule_.inputs[at].takes_anything;
      has_packed |= is_packed_list(inputs_[at]);
    }
    return has_packed && (is_typed || lists > 1);
  }

  /// Finds the length of the lists that the attributes leave open, which must all share it.
  bool measure_lists() {
    const Port* open = nullptr;
    std::size_t open_lists = 0;
    std::size_t taken = 0;
    for (const Port& port : rule_.inputs) {
      if (!port.is_list()) {
        taken += port.count == Count::One || open == nullptr ? 1 : 0;
      } else if (const auto length = told_length(port)) {
        taken += *length;
      } else if (open == nullptr || length_slot(*open) == length_slot(port)) {
        open = &port;
        ++open_lists;
      } else if (use_default(port) || use_default(*open)) {
        return measure_lists();
      } else {
        ambiguous_ = ambiguous_ != nullptr ? ambiguous_ : open;
      }
    }
    const std::size_t left = inputs_.size() - std::min(taken, inputs_.size());
    if (ambiguous_ != nullptr && left != 0 && length_slot(*ambiguous_) != kNoSlot) {
      evaluator_.reject(Reason::MissingAttribute,
                        {Value::string(rule_.attributes[length_slot(*ambiguous_)].name)});
      return false;
    }
    open_length_ = open_lists != 0 ? left / open_lists : 0;
    return true;
  }

  bool use_default(const Port& port) {
    const std::uint32_t slot = length_slot(port);
    if (slot == kNoSlot) return false;
    const Value fallback = rule_.attributes[slot].fallback;
    if (!fallback.is_int() && !fallback.is_list()) return false;
    frame_[slot] = fallback;
    return true;
  }

  bool miscounted() {
    std::size_t least = 0;
    std::size_t most = 0;
    bool is_open = false;
    for (const Port& port : rule_.inputs) {
      const auto length = port.is_list() ? told_length(port) : 1;
      is_open |= !length;
      least += port.count == Count::Optional ? 0 : length.value_or(0);
      most += length.value_or(0);
    }
    const std::string wanted = is_open         ? fmt::format("at least {}", least)
                               : least == most ? fmt::format("{}", least)
                                               : fmt::format("{} to {}", least, most);
    evaluator_.reject(Reason::InputCount,
                      {Value::string(evaluator_.arena.copy(wanted)), Value::count(inputs_.size())});
    return false;
  }

  bool take_one(const Port& port) {
    if (port.number_slot != kNoSlot && !frame_[port.number_slot].is_none())
      return take_number(port);
    if (next_ == inputs_.size()) {
      frame_[port.slot] = Value::none();
      return port.count == Count::Optional || miscounted();
    }
    frame_[port.slot] = inputs_[next_];
    return take(port, inputs_[next_++],
                port.type_slot != kNoSlot ? frame_ + port.type_slot : nullptr);
  }

  /// The input's name reads the attribute, and patterns see a scalar.
  bool take_number(const Port& port) {
    const Value tensor = next_ != inputs_.size() ? inputs_[next_++] : Value::none();
    if (!tensor.is_none()) return refuse(port, "is given both as a tensor and as a number");
    frame_[port.slot] = evaluator_.make({.shape = Value::list({})});
    return !frame_[port.slot].is_failed();
  }

  bool take_list(const Port& port) {
    const std::size_t length = told_length(port).value_or(open_length_);
    if (length > inputs_.size() - next_) return miscounted();
    return take_items(port, Value::list(inputs_.subspan(next_, length)), 1);
  }

  bool take_packed(const Port& port) {
    if (next_ == inputs_.size() || inputs_[next_].is_none()) return take_one(port);
    const Value input = inputs_[next_++];
    if (!is_packed_list(input) && !input.tensor->says_nothing()) {
      return refuse(port, fmt::format("must be a list, but is {}", to_text(evaluator_, input)));
    }
    const Value list = frame_[port.slot] = unpacked_list(evaluator_, *input.tensor);
    if (list.is_failed()) return false;
    const std::optional<std::size_t> told = told_length(port);
    if (list.is_list() && told.value_or(list.size) != list.size) {
      return refuse(port, fmt::format("must have {} items, but has {}", *told, list.size));
    }
    if (list.is_list()) return take_items(port, list, 0);
    if (length_slot(port) != kNoSlot) return refuse(port, "must have a known number of items");
    return !list.is_alike() || take(port, list.alike_item(),
                                    port.type_slot != kNoSlot ? frame_ + port.type_slot : nullptr);
  }

  /// Each item counts as so many of the node's inputs.
  bool take_items(const Port& port, Value items, std::size_t inputs_each) {
    const std::size_t length = items.size;
    frame_[port.slot] = items;
    if (port.count == Count::Counted && !frame_[port.count_slot].is_int()) {
      frame_[port.count_slot] = Value::count(length);
    }
    Value* types = port.type_slot != kNoSlot ? frame_ + port.type_slot : nullptr;
    const bool per_type = port.count == Count::PerType;
    if (per_type) {
      const Value told = *types;
      Value* list = evaluator_.allocate(length);
      if (list == nullptr) return false;
      for (std::size_t at = 0; at < length; ++at)
        list[at] = told.is_list() ? told.first[at] : Value();
      *types = Value::list({list, length});
      types = list;
    }
    for (std::size_t at = 0; at < length; ++at) {
      next_ += inputs_each;
      const Value item = items.first[at];
      if (item.is_none() && port.is_packed) {
        if (!port.allows_gaps)
          return refuse(port, fmt::format("cannot have a gap, but item {} is _", at));
      } else if (!take(port, item, per_type ? types + at : types)) {
        return false;
      }
    }
    return true;
  }

  /// Checks an input, and lets it tell its type variable.
  DIMLY_ALWAYS_INLINE bool take(const Port& port, Value input, Value* variable) {
    const bool tells_nothing = !input.is_none() && !input.tensor->is_container() &&
                               input.tensor->dtype == ScalarType::Undefined &&
                               port.containers.empty();
    return tells_nothing || check(port, input, variable);
  }

  bool check(const Port& port, Value input, Value* variable) {
    if (input.is_none()) {
      return port.count == Count::Optional || (port.is_list() && port.takes_anything) ||
             refuse(port, "cannot be left out");
    }
    if (port.takes_anything) return true;
    const Tensor* tensor = input.tensor;
    if (tensor->is_container() || !port.containers.empty()) [[unlikely]] {
      tensor = unwrap(port, tensor);
      if (tensor == nullptr)
        return refuse(port, fmt::format("cannot be {}", to_text(evaluator_, input)));
    }
    const ScalarType dtype = tensor->dtype;
    if (dtype == ScalarType::Undefined) return true;
    if (variable != nullptr && !variable->is(Kind::DType)) *variable = Value::of(dtype);
    if (!rule_.is_checked) return true;
    TypeMask allowed =
        port.constraint != kNoSlot ? binding_.allowed[port.constraint] : ~TypeMask{0};
    if ((allowed & mask_of(dtype)) != 0 && variable != nullptr) allowed = mask_of(variable->dtype);
    return (allowed & mask_of(dtype)) != 0 ||
           refuse(port,
                  fmt::format("must be {} but is {}", names_in(allowed), notation_name(dtype)));
  }

  /// The tensor inside the containers that the port names, or null.
  const Tensor* unwrap(const Port& port, const Tensor* tensor) {
    for (const Type::Kind form : port.containers) {
      if (tensor->says_nothing()) return tensor;
      if (tensor->form != form) return nullptr;
      if (form == Type::Kind::Map && port.key_slot != kNoSlot &&
          !frame_[port.key_slot].is(Kind::DType)) {
        frame_[port.key_slot] = Value::of(tensor->dtype);
      }
      tensor = &tensor->element();
    }
    return tensor->is_container() ? nullptr : tensor;
  }

  bool refuse(const Port& port, std::string_view why) {
    evaluator_.reject("Input '{}' {}", port.name, why);
    evaluator_.failure.input = static_cast<int>(next_ - 1);
    return false;
  }

  /// Gives the port's inputs what the signature knows and they do not say.
  bool complete(const Port& port) {
    const Value given = frame_[port.slot];
    if (port.takes_anything) return true;
    frame_[port.slot] = !given.is_list() ? complete(port, given, 0)
                                         : evaluator_.build_list(given.size, [&](std::size_t at) {
                                             return complete(port, given.first[at], at);
                                           });
    return !frame_[port.slot].is_failed();
  }

  Value complete(const Port& port, Value input, std::size_t at) {
    if (!input.is(Kind::Tensor)) return input;
    const Tensor& tensor = *input.tensor;
    if (!port.containers.empty() || tensor.contents != nullptr) return convert(port, input, at);
    if (tensor.dtype != ScalarType::Undefined) return input;
    Tensor typed = tensor;
    typed.dtype = port.dtype_in(frame_, at);
    return evaluator_.make(typed);
  }

  Value convert(const Port& port, Value input, std::size_t at) {
    if (!port.containers.empty() && input.tensor->says_nothing()) {
      for (auto form = port.containers.rbegin(); form != port.containers.rend(); ++form) {
        input = make_container(evaluator_, *form, input);
      }
    }
    if (input.is_failed() || input.tensor->innermost().dtype != ScalarType::Undefined) return input;
    return with_dtype(evaluator_, *input.tensor, port.dtype_in(frame_, at));
  }

  Evaluator& evaluator_;
  const Binding& binding_;
  const Rule& rule_;
  std::span<const Value> inputs_;
  Value* frame_;
  std::size_t next_ = 0;
  std::size_t open_length_ = 0;
  const Port* ambiguous_ = nullptr;
};

}  // namespace

bool apply_signature(Evaluator& evaluator, Value* frame) {
  return SignatureMatcher(evaluator, frame).run();
}

}  // namespace dimly::detail
