// Sizes and conditions as trees.
#include "interpreter/c/boundary.hpp"

using namespace dimly;
using namespace dimly::c;

static_assert(DIMLY_EXPR_WORDS == static_cast<int>(Expression::Kind::Words));

dimly_expression* dimly_expression_parse(const char* text, dimly_error** error) {
  return guarded(error, [&] { return give(take(Expression::parse(c::text(text)))); });
}

dimly_expression* dimly_dim_tree(const dimly_dim* dim) {
  return guarded([&] { return give(Expression::of(object(dim))); });
}

void dimly_expression_free(dimly_expression* tree) { delete unwrap(tree); }

dimly_expression_kind dimly_expression_get_kind(const dimly_expression* tree) {
  return tree == nullptr ? DIMLY_EXPR_UNKNOWN : static_cast<int>(unwrap(tree)->kind);
}

const dimly_expression* dimly_expression_operand(const dimly_expression* tree, size_t position) {
  return tree == nullptr ? nullptr : lend(item_at(unwrap(tree)->operands, position));
}

int64_t dimly_expression_number(const dimly_expression* tree) {
  return tree == nullptr ? 0 : unwrap(tree)->number;
}

const char* dimly_expression_name(const dimly_expression* tree) {
  return tree == nullptr ? nullptr : unwrap(tree)->name.c_str();
}

uint64_t dimly_expression_identity(const dimly_expression* tree) {
  return tree == nullptr ? 0 : unwrap(tree)->identity;
}

bool dimly_expression_evaluate(const dimly_expression* tree, const dimly_named_number* sizes,
                               size_t count, int64_t* number) {
  return guarded([&] {
    const std::optional<int64_t> value = object(tree).evaluate(to_sizes(sizes, count));
    if (value && number != nullptr) *number = *value;
    return value.has_value();
  });
}

dimly_dim* dimly_expression_to_dim(const dimly_expression* tree) {
  return guarded([&] { return give(object(tree).to_dim()); });
}

char* dimly_expression_to_string(const dimly_expression* tree) {
  return guarded([&] { return give_text(object(tree).to_string()); });
}
