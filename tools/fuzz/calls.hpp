// Arbitrary inputs and attributes for the shipped ops. Random bytes seldom get past a signature,
// so these start from the project's examples and recorded cases, and change them piece by piece.
#pragma once

#include <dimly/registry.hpp>
#include <random>

namespace dimly::fuzz {

struct Call {
  OpReference op;
  std::vector<Type> inputs = {};

  /// Reads `OP: INPUTS`, as a case's id is written.
  static std::optional<Call> parse(std::string_view line);
  std::string to_string() const;
};

class CallMaker {
 public:
  /// `root` is the project's folder.
  CallMaker(const Registry& registry, const std::filesystem::path& root);

  void seed(unsigned number) { random_.seed(number); }
  /// A known call of any op, changed.
  Call make();
  /// Changes a few things.
  void change(Call& call);
  /// Mostly small, and now and then extreme.
  std::int64_t any_integer();
  double any_float();

 private:
  void read_cases(const Registry& registry, const std::filesystem::path& path);
  Call known_call(const std::string& op);
  void change_once(Call& call);
  void change_attributes(Call& call);
  void change_input_list(std::vector<Type>& inputs);
  void change(Attribute& attribute);
  void change(Type& type);
  void fill(Type& type);
  Element any_element(ScalarType dtype);
  Dim any_size();
  ScalarType any_dtype();

  std::size_t below(std::size_t count) { return random_() % count; }
  template <typename Items>
  auto& among(Items& items) {
    return items[below(std::size(items))];
  }
  /// Drops an item, repeats one, or adds `fresh`.
  template <typename T>
  void change_length(std::vector<T>& items, const T& fresh);

  std::minstd_rand random_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<Call>> known_;
};

}  // namespace dimly::fuzz
