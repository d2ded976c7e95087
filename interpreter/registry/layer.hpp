#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "interpreter/checker/checker.hpp"
#include "interpreter/registry/binding_table.hpp"
#include "interpreter/support/op_name.hpp"

namespace dimly::detail {

struct ShippedFile;

/// The text of one `op`, `fn` or `types`, and its tree once it is needed.
struct Declaration {
  const RuleFile* file = nullptr;
  std::string_view text;
  std::unique_ptr<SyntaxTree> tree = nullptr;
  /// For an op, the rule of each head that has been checked.
  std::vector<std::unique_ptr<Rule>> rules = {};
  const Function* function = nullptr;
};

/// One name and version of an op.
struct OpEntry {
  OpEntry(std::string_view name, std::int64_t version, Layer* layer, Declaration* declaration,
          std::size_t head, OpEntry* older)
      : name(name),
        version(version),
        layer(layer),
        declaration(declaration),
        head(head),
        older(older) {}

  OpName op_name() const { return {declaration->file->pack, name}; }

  std::string_view name;
  std::int64_t version = 0;
  Layer* layer = nullptr;
  Declaration* declaration = nullptr;
  std::size_t head = 0;
  /// The next lower version in the same layer.
  OpEntry* older = nullptr;
  /// These two are set together, on first use.
  mutable std::string full_name = {};
  mutable std::atomic<const Rule*> rule = nullptr;
};

/// The rules of one load, on top of those before it. Rules see their own layer and those below.
///
/// The shipped layer comes with an index from the build, and parses a declaration on first use,
/// under a lock. Any other is checked in full when it is made, and never changes after.
class Layer final : private Scope {
 public:
  Layer(std::shared_ptr<const Layer> below, const Limits& limits);
  ~Layer() override;

  static std::shared_ptr<const Layer> shipped(const Limits& limits);

  // Making a layer

  void add_text(std::string file, std::string text);
  void add_host_function(std::string name, HostEntry entry);
  /// Checks everything, and gives the mistakes.
  std::vector<Error> check_all();

  // Using it

  const OpEntry* find_op(std::string_view full_name, std::int64_t version) const;
  /// The parts of a full name: as its rule has them, else by the longest pack that exists.
  OpName divide(std::string_view full_name) const;
  static Result<const Rule*> rule_of(const OpEntry& entry);
  /// With those of the layers below, and with repeats.
  void list_ops(std::optional<std::string_view> pack, std::vector<std::string>& names) const;
  void list_type_sets(std::vector<OpName>& names) const;
  bool has_pack(std::string_view name) const;
  void list_packs(std::set<std::string>& names) const;
  const Limits& limits() const { return limits_; }
  /// Those that were made with this layer on top.
  BindingTable& bindings() const { return bindings_; }

 private:
  /// Ends `check_all` early. The shipped layer has no cause to.
  struct GivenUp {};

  template <typename Resolved>
  struct Named {
    Declaration* declaration = nullptr;
    std::unique_ptr<Resolved> resolved = nullptr;
    bool in_progress = false;
  };
  template <typename Resolved>
  using Names = std::unordered_map<std::string_view, Named<Resolved>>;
  using Ops = std::unordered_map<std::string_view, OpEntry*>;
  /// Shipped names are entered when they are first looked for, so that start-up does not pay for
  /// what a program never uses. The ops are many, and so lie on several shelves.
  struct Pack {
    struct Shelf {
      Ops ops;
      std::atomic<bool> is_unread = false;
    };
    static std::size_t shelf_of(std::string_view op);

    std::array<Shelf, 16> shelves;
    Names<Function> functions;
    Names<TypeSet> type_sets;
    /// Of all that is not an op.
    std::atomic<bool> is_unread = false;
    std::vector<std::pair<RuleFile*, const ShippedFile*>> shipped;
  };

  // Scope
  const Function* function(std::string_view name, const RuleFile& file) override;
  const TypeSet* type_set(std::string_view name, const RuleFile& file) override;
  const HostEntry* host_function(std::string_view name) override;
  std::vector<std::string_view> function_names(const RuleFile& file) override;
  std::vector<std::string_view> type_set_names(const RuleFile& file) override;
  void report(const RuleFile& file, std::string_view at, std::string message,
              Error::Kind kind) override;
  void spend(const RuleFile& file, std::string_view at, std::size_t steps) override;
  Context& context() override { return context_; }

  /// The newest rule at or below `version` in this layer alone.
  const OpEntry* own_op(OpName op, std::int64_t version) const;

  // indexing.cpp
  void add_shipped(const ShippedFile& shipped);
  /// One of this layer's packs, with its functions and its sets of types entered.
  Pack& opened(const Pack& pack) const;
  const Ops& ops_on(const Pack& pack, std::size_t shelf) const;
  /// Enters the shipped names that `is_wanted` chooses, unless that has been done.
  template <typename Choice>
  void index_shipped(Pack& pack, std::atomic<bool>& is_unread, Choice is_wanted);
  void index_file(RuleFile& file);
  std::vector<SyntaxTree> parse_file(RuleFile& file);
  void read_header(RuleFile& file, const SyntaxTree& tree);
  void index(const RuleFile& file, SyntaxTree tree);
  void add_name(Pack& pack, Syntax kind, const grammar::DeclaredName& name,
                Declaration& declaration);
  void add_op(Pack& pack, const grammar::DeclaredName& declared, Declaration& declaration);
  template <typename Resolved>
  void add_named(Names<Resolved>& names, std::string_view name, Declaration& declaration);
  void report_again(const Declaration& declaration, std::string_view name,
                    const Declaration& earlier);

  template <typename Resolved>
  const Resolved* find_named(Names<Resolved> Pack::*names, std::string_view name,
                             const RuleFile& file);
  template <typename Resolved>
  std::vector<std::string_view> visible(Names<Resolved> Pack::*names, const RuleFile& file);

  // checking.cpp
  const Function* resolve(Named<Function>& named);
  const TypeSet* resolve(Named<TypeSet>& named);
  const Rule* resolve(const OpEntry& entry);
  const SyntaxTree* tree_of(Declaration& declaration);
  void check_waiting_functions();
  void check_recursion();
  void check_uses();
  void check_full_names();
  void check_declarations();

  /// Resolving on first use changes a layer that is otherwise immutable.
  Layer* below() const { return const_cast<Layer*>(below_.get()); }

  std::shared_ptr<const Layer> below_;
  Limits limits_;
  Context context_;
  std::deque<std::string> texts_;
  std::deque<RuleFile> files_;
  std::deque<Declaration> declarations_;
  std::deque<OpEntry> entries_;
  std::map<std::string, Pack, std::less<>> packs_;
  std::map<std::string, HostEntry, std::less<>> host_functions_;
  mutable BindingTable bindings_;

  std::mutex mutex_;
  /// For opening a pack, which may happen with or without `mutex_`.
  std::mutex opening_;
  /// Functions that are called, and whose bodies are still to be checked.
  std::vector<Named<Function>*> waiting_;
  std::size_t type_set_depth_ = 0;
  std::size_t steps_left_ = SIZE_MAX;
  std::vector<Error> mistakes_;
  std::set<std::pair<const char*, std::string>> reported_;
  std::set<std::string_view> unreadable_functions_;
  /// Each `use`, and its text.
  std::vector<std::pair<const RuleFile*, std::string_view>> uses_;
};

}  // namespace dimly::detail
