#pragma once

#include <dimly/op.hpp>
#include <filesystem>
#include <functional>

namespace dimly {

namespace detail {
class Layer;
struct RegistryAccess;
}  // namespace detail

/// A function of the host that rules can call. Numbers, strings, element types and lists arrive as
/// themselves and tensors as `Type`s. While an argument outside a tensor is unknown, symbolic or
/// `none`, the function is not called and its result is unknown. An error that it returns or throws
/// rejects the inputs. It must be pure, and safe to call from many threads.
using HostFunction = std::function<Result<Attribute>(std::span<const Attribute> arguments)>;

/// A set of rules: the shipped packs, and whatever is loaded on top of them.
///
/// Copies are cheap and independent. Any number of threads may use the const members at once.
class DIMLY_API Registry {
 public:
  explicit Registry(const Limits& limits = {});

  /// Loads `*.shape` files, and folders of them, as one unit whose files may call each other's
  /// functions. Returns every mistake; if there is one, nothing is loaded.
  [[nodiscard]] std::vector<Error> load(const std::vector<std::filesystem::path>& paths);
  /// The same for text; `name` stands for the file in messages.
  [[nodiscard]] std::vector<Error> load_text(std::string_view text, std::string name = "<rules>");
  /// Lets the rules that are loaded afterwards call `function`.
  void add_function(std::string name, std::size_t argument_count, HostFunction function);

  /// Looks an op up and binds its attributes: `op("tf.MatMul(transpose_a=true)")`.
  Result<Op> op(std::string_view reference) const;
  Result<Op> op(const OpReference& reference) const;
  /// The full names of the ops of one pack, or of all, sorted.
  std::vector<std::string> op_names(std::optional<std::string_view> pack = {}) const;
  std::vector<std::string> pack_names() const;
  const Limits& limits() const;

 private:
  friend struct detail::RegistryAccess;
  std::shared_ptr<const detail::Layer> top_;
};

}  // namespace dimly
