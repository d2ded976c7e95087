// The C interface of dimly, for C99 and later.
//
// Ownership. A pointer to non-const that a function returns is yours: give it to the `_free`
// function of its type, which also takes NULL. A pointer to const is borrowed from the handle that
// it came from, until that is changed or freed. Arguments are copied and never kept, and handles
// may be freed in any order.
//
// Failure. No function aborts or lets an exception out. One that fails returns NULL or false. If
// it has an `error` parameter and that is not NULL, it sets `*error`: to NULL on success, else to
// an error that is yours. Without that parameter it fails only on a bad argument or for lack of
// memory. A NULL handle is a bad argument, and a function that only reads one gives what it
// gives for nothing: NULL, 0 or -1.
//
// Threads. Any number of threads may use a handle at once through pointers to const.
//
// Text is UTF-8 and ends in a zero byte, unless it comes with a size.
#ifndef DIMLY_DIMLY_H
#define DIMLY_DIMLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <dimly/export.hpp>

#ifdef __cplusplus
extern "C" {
#endif

/// Why something could not be done.
typedef struct dimly_error dimly_error;
/// A size: a number, an expression over named sizes, or unknown.
typedef struct dimly_dim dimly_dim;
/// What is known of one input or output.
typedef struct dimly_type dimly_type;
/// The value of an attribute, or an argument or the result of a host function.
typedef struct dimly_value dimly_value;
/// A set of rules: the shipped packs, and whatever is loaded on top of them.
typedef struct dimly_registry dimly_registry;
/// A rule with its attributes bound.
typedef struct dimly_op dimly_op;
/// The result of inferring one op.
typedef struct dimly_inference dimly_inference;
/// A size or a condition, as a tree.
typedef struct dimly_expression dimly_expression;
/// What an op takes and gives.
typedef struct dimly_signature dimly_signature;
/// Infers op after op, and keeps the facts and invented sizes.
typedef struct dimly_scope dimly_scope;
/// A graph, subgraph or function that the host builds.
typedef struct dimly_graph dimly_graph;
/// The graph of a model, in any of the formats that dimly reads.
typedef struct dimly_model dimly_model;
/// What is known of every value of a graph or a model.
typedef struct dimly_graph_inference dimly_graph_inference;
/// What it takes to run an inferred graph.
typedef struct dimly_cost dimly_cost;

/// The value of a symbol or of a limit.
typedef struct dimly_named_number {
  const char* name;
  int64_t number;
} dimly_named_number;

typedef struct dimly_named_type {
  const char* name;
  const dimly_type* type;
} dimly_named_type;

typedef struct dimly_attribute {
  const char* name;
  const dimly_value* value;
} dimly_attribute;

/// Borrowed text that need not end in a zero byte.
typedef struct dimly_view {
  const char* data;
  size_t size;
} dimly_view;

/// Such as "0.1.0".
DIMLY_API const char* dimly_version(void);
/// Frees a `char*` that any of these functions returned.
DIMLY_API void dimly_string_free(char* text);

// Errors

typedef int dimly_error_kind;
enum {
  DIMLY_NO_ERROR,
  DIMLY_REJECTED,    ///< The op cannot run on these inputs or attribute values.
  DIMLY_RULE_FAULT,  ///< A mistake in a rule.
  DIMLY_LIMIT,       ///< A limit was passed, or memory ran out.
  DIMLY_USAGE,       ///< An unknown op or attribute, or a bad argument.
  DIMLY_MALFORMED,   ///< Text or a model that cannot be parsed.
  DIMLY_UNREADABLE   ///< A file that cannot be read or written.
};

DIMLY_API dimly_error_kind dimly_error_get_kind(const dimly_error* error);
DIMLY_API const char* dimly_error_message(const dimly_error* error);
/// The place of the rule that rejected, or of the text at fault. Line 0 is nowhere.
DIMLY_API const char* dimly_error_file(const dimly_error* error);
DIMLY_API int dimly_error_line(const dimly_error* error);
DIMLY_API int dimly_error_column(const dimly_error* error);
/// The input and its dimension that a rejection is about, or -1.
DIMLY_API int dimly_error_input(const dimly_error* error);
DIMLY_API int dimly_error_dimension(const dimly_error* error);
/// All of the above with the source line and a caret, safe to print on a terminal.
DIMLY_API char* dimly_error_to_string(const dimly_error* error);
/// Loading rules reports every mistake. This is the next one, or NULL.
DIMLY_API const dimly_error* dimly_error_next(const dimly_error* error);
DIMLY_API void dimly_error_free(dimly_error* error);

// Sizes

DIMLY_API dimly_dim* dimly_dim_new_unknown(void);
DIMLY_API dimly_dim* dimly_dim_new_number(int64_t number);
/// Any text is a name.
DIMLY_API dimly_dim* dimly_dim_new_symbol(const char* name);

typedef int dimly_operator;
enum {
  DIMLY_ADD,
  DIMLY_SUBTRACT,
  DIMLY_MULTIPLY,
  DIMLY_FLOOR_DIV,
  DIMLY_FLOOR_MOD,
  DIMLY_MIN,
  DIMLY_MAX
};

/// The result is canonical, and unknown where it is undefined or too large.
DIMLY_API dimly_dim* dimly_dim_combine(const dimly_dim* a, dimly_operator how, const dimly_dim* b);
/// Whether it is a number, which is then stored in `*number`.
DIMLY_API bool dimly_dim_number(const dimly_dim* dim, int64_t* number);
DIMLY_API bool dimly_dim_is_symbolic(const dimly_dim* dim);
/// Whether they are provably equal at all sizes. Unknown equals unknown. Sizes that two
/// inferences invented are never equal, though their text may be: pass handles on, and not text.
DIMLY_API bool dimly_dim_equal(const dimly_dim* a, const dimly_dim* b);
/// `7`, `?` or `(h+1)//2`.
DIMLY_API char* dimly_dim_to_string(const dimly_dim* dim);
DIMLY_API void dimly_dim_free(dimly_dim* dim);

// Types

/// The type of a tensor's elements. New ones are added at the end.
typedef int dimly_dtype;
enum {
  DIMLY_UNKNOWN_DTYPE,
  DIMLY_BOOL,
  DIMLY_STRING,
  DIMLY_INT2,
  DIMLY_INT4,
  DIMLY_INT8,
  DIMLY_INT16,
  DIMLY_INT32,
  DIMLY_INT64,
  DIMLY_UINT2,
  DIMLY_UINT4,
  DIMLY_UINT8,
  DIMLY_UINT16,
  DIMLY_UINT32,
  DIMLY_UINT64,
  DIMLY_FLOAT16,
  DIMLY_BFLOAT16,
  DIMLY_FLOAT32,
  DIMLY_FLOAT64,
  DIMLY_COMPLEX64,
  DIMLY_COMPLEX128,
  DIMLY_FLOAT4E2M1,
  DIMLY_FLOAT8E4M3FN,
  DIMLY_FLOAT8E4M3FNUZ,
  DIMLY_FLOAT8E4M3B11FNUZ,
  DIMLY_FLOAT8E5M2,
  DIMLY_FLOAT8E5M2FNUZ,
  DIMLY_FLOAT8E8M0,
  DIMLY_QINT8,
  DIMLY_QUINT8,
  DIMLY_QINT16,
  DIMLY_QUINT16,
  DIMLY_QINT32,
  DIMLY_RESOURCE,
  DIMLY_VARIANT,
  DIMLY_FLOAT6E2M3,
  DIMLY_FLOAT6E3M2,
  DIMLY_COMPLEX32,
  DIMLY_BCOMPLEX32,
  DIMLY_FLOAT8E5M3FNU,
  DIMLY_FLOAT4E2M1FNX2,
  DIMLY_QUINT4X2,
  DIMLY_QUINT2X4,
  DIMLY_BITS1X8,
  DIMLY_BITS2X4,
  DIMLY_BITS4X2,
  DIMLY_BITS8,
  DIMLY_BITS16,
  DIMLY_INT1,
  DIMLY_INT3,
  DIMLY_INT5,
  DIMLY_INT6,
  DIMLY_INT7,
  DIMLY_UINT1,
  DIMLY_UINT3,
  DIMLY_UINT5,
  DIMLY_UINT6,
  DIMLY_UINT7
};

typedef int dimly_type_kind;
enum {
  DIMLY_TENSOR,
  DIMLY_ABSENT,
  DIMLY_SEQUENCE,
  DIMLY_OPTIONAL,
  DIMLY_SPARSE,
  DIMLY_MAP,
  DIMLY_LIST
};

/// Stands for a rank or a size that is not known.
enum { DIMLY_UNKNOWN = -1 };

/// Reads one value of the notation, such as `float32[batch,3]`.
DIMLY_API dimly_type* dimly_type_parse(const char* text, dimly_error** error);
/// The rank or any size may be `DIMLY_UNKNOWN`. Without `sizes`, all sizes are.
DIMLY_API dimly_type* dimly_type_new_tensor(dimly_dtype dtype, int rank, const int64_t* sizes);
/// An optional input that is left out.
DIMLY_API dimly_type* dimly_type_new_absent(void);
/// A sequence, optional, sparse tensor or map. `key` is for a map only.
DIMLY_API dimly_type* dimly_type_new_container(dimly_type_kind kind, dimly_dtype key,
                                               const dimly_type* inner);
/// One input or output that is a list of tensors. An absent item is a gap.
DIMLY_API dimly_type* dimly_type_new_list(const dimly_type* const* items, size_t count);
/// The same with `length` items that are all like one.
DIMLY_API dimly_type* dimly_type_new_repeated(const dimly_type* item, const dimly_dim* length);
DIMLY_API dimly_type* dimly_type_copy(const dimly_type* type);
/// The type with these values for its symbols; other symbols stay.
DIMLY_API dimly_type* dimly_type_at(const dimly_type* type, const dimly_named_number* sizes,
                                    size_t count);
DIMLY_API void dimly_type_free(dimly_type* type);

DIMLY_API bool dimly_type_set_dim(dimly_type* type, int axis, const dimly_dim* dim);
/// Sets a sequence's length.
DIMLY_API bool dimly_type_set_length(dimly_type* type, const dimly_dim* length);
/// These set a tensor's contents in row-major order. They must fill a shape of known numbers.
DIMLY_API bool dimly_type_set_ints(dimly_type* type, const int64_t* elements, size_t count);
DIMLY_API bool dimly_type_set_floats(dimly_type* type, const double* elements, size_t count);
/// Replaces one element of the contents by a size, which may be symbolic or unknown.
DIMLY_API bool dimly_type_set_element(dimly_type* type, size_t position, const dimly_dim* element);

DIMLY_API dimly_type_kind dimly_type_get_kind(const dimly_type* type);
/// A tensor's element type, or a map's key type.
DIMLY_API dimly_dtype dimly_type_dtype(const dimly_type* type);
/// The rank, or `DIMLY_UNKNOWN`.
DIMLY_API int dimly_type_rank(const dimly_type* type);
/// A size if it is a number, else `DIMLY_UNKNOWN`.
DIMLY_API int64_t dimly_type_size(const dimly_type* type, int axis);
DIMLY_API const dimly_dim* dimly_type_dim(const dimly_type* type, int axis);
/// Of a sequence or a list.
DIMLY_API const dimly_dim* dimly_type_length(const dimly_type* type);
/// What a container holds (position 0) or a handle refers to. A list has each of its items or, if
/// its length is no number, the one type that they share. NULL past the last.
DIMLY_API const dimly_type* dimly_type_inner(const dimly_type* type, size_t position);
/// An element of integer contents, or NULL.
DIMLY_API const dimly_dim* dimly_type_element(const dimly_type* type, size_t position);
/// Whether an element is a known float or truth value, which is then stored in `*element`.
DIMLY_API bool dimly_type_float_element(const dimly_type* type, size_t position, double* element);
DIMLY_API bool dimly_type_equal(const dimly_type* a, const dimly_type* b);
/// The notation.
DIMLY_API char* dimly_type_to_string(const dimly_type* type);

// Values

DIMLY_API dimly_value* dimly_value_new_int(int64_t number);
/// An integer that may be symbolic or unknown.
DIMLY_API dimly_value* dimly_value_new_dim(const dimly_dim* dim);
DIMLY_API dimly_value* dimly_value_new_float(double number);
DIMLY_API dimly_value* dimly_value_new_bool(bool truth);
DIMLY_API dimly_value* dimly_value_new_string(const char* bytes, size_t size);
DIMLY_API dimly_value* dimly_value_new_dtype(dimly_dtype dtype);
/// Serves for `shape(...)`, `tensor(...)` and `type(...)`.
DIMLY_API dimly_value* dimly_value_new_type(const dimly_type* type);
DIMLY_API dimly_value* dimly_value_new_ints(const int64_t* numbers, size_t count);
/// An empty list, to append to.
DIMLY_API dimly_value* dimly_value_new_list(void);
DIMLY_API bool dimly_value_append(dimly_value* list, const dimly_value* item);
DIMLY_API void dimly_value_free(dimly_value* value);

/// Each of these gives false or NULL for a value of another kind.
DIMLY_API bool dimly_value_int(const dimly_value* value, int64_t* number);
DIMLY_API dimly_dim* dimly_value_to_dim(const dimly_value* value);
DIMLY_API bool dimly_value_float(const dimly_value* value, double* number);
DIMLY_API bool dimly_value_bool(const dimly_value* value, bool* truth);
DIMLY_API bool dimly_value_string(const dimly_value* value, dimly_view* bytes);
DIMLY_API bool dimly_value_dtype(const dimly_value* value, dimly_dtype* dtype);
DIMLY_API const dimly_type* dimly_value_type(const dimly_value* value);
DIMLY_API bool dimly_value_list(const dimly_value* value, size_t* count);
DIMLY_API const dimly_value* dimly_value_item(const dimly_value* list, size_t position);

// Rules

/// The shipped packs. `limits` changes the named fields of `dimly::Limits`, and may be NULL.
DIMLY_API dimly_registry* dimly_registry_new(const dimly_named_number* limits, size_t count,
                                             dimly_error** error);
/// A cheap copy. What is loaded into one does not reach the other.
DIMLY_API dimly_registry* dimly_registry_copy(const dimly_registry* registry);
DIMLY_API void dimly_registry_free(dimly_registry* registry);

/// Loads `*.shape` files, and folders of them, as one unit. After a mistake nothing is loaded.
DIMLY_API bool dimly_registry_load(dimly_registry* registry, const char* const* paths, size_t count,
                                   dimly_error** error);
/// The same for text. `name` stands for the file in messages, and may be NULL.
DIMLY_API bool dimly_registry_load_text(dimly_registry* registry, const char* text,
                                        const char* name, dimly_error** error);

/// A function that rules can call. It returns a new value, which dimly frees. To reject the inputs
/// it returns NULL, and may point `*reason` at text that outlives the call. It is not called while
/// an argument outside a tensor is unknown or symbolic. It must be pure, and safe to call from many
/// threads.
typedef dimly_value* (*dimly_function)(void* context, const dimly_value* const* arguments,
                                       size_t count, const char** reason);

/// Lets the rules that are loaded afterwards call `function`. `release` may be NULL; otherwise it
/// gets `context` once, when no registry or op needs the function any more or when this call fails.
DIMLY_API bool dimly_registry_add_function(dimly_registry* registry, const char* name,
                                           size_t argument_count, dimly_function function,
                                           void* context, void (*release)(void* context));

// One op

/// Looks an op up and binds its attributes. `reference` is at least a name, and at most
/// `onnx.Split@13(axis=1) outputs 3`; `attributes` adds to those that it has.
DIMLY_API dimly_op* dimly_op_new(const dimly_registry* registry, const char* reference,
                                 const dimly_attribute* attributes, size_t count,
                                 dimly_error** error);
DIMLY_API void dimly_op_free(dimly_op* op);

/// An empty result. Using one for many inferences reuses its memory.
DIMLY_API dimly_inference* dimly_inference_new(void);
DIMLY_API void dimly_inference_free(dimly_inference* inference);

/// Fills `result`, whose own outputs may be among the inputs. A rejection is a failure, and leaves
/// no outputs.
DIMLY_API bool dimly_op_infer(const dimly_op* op, const dimly_type* const* inputs, size_t count,
                              dimly_inference* result, dimly_error** error);

DIMLY_API size_t dimly_inference_output_count(const dimly_inference* inference);
DIMLY_API const dimly_type* dimly_inference_output(const dimly_inference* inference,
                                                   size_t position);
/// What the symbols must satisfy for the op to run, such as `k == 768`. NULL past the last.
DIMLY_API const char* dimly_inference_fact(const dimly_inference* inference, size_t position);
/// What the outputs rely on without proof. NULL past the last.
DIMLY_API const char* dimly_inference_assumption(const dimly_inference* inference, size_t position);

// Graphs and models

/// One use of an op or of a function. Fields that are not needed stay zero.
typedef struct dimly_node {
  /// As for `dimly_op_new`.
  const char* op;
  const dimly_attribute* attributes;
  size_t attribute_count;
  /// Values by name. An empty name leaves an optional one out.
  const char* const* inputs;
  size_t input_count;
  const char* const* outputs;
  size_t output_count;
  /// Only for messages.
  const char* name;
  /// Each is the value of the attribute that has its name, and sees the values around the node.
  const dimly_graph* const* subgraphs;
  size_t subgraph_count;
} dimly_node;

/// `name` is the attribute that holds a subgraph or the op name that calls a function, else NULL.
DIMLY_API dimly_graph* dimly_graph_new(const char* name);
DIMLY_API void dimly_graph_free(dimly_graph* graph);

/// Each value is defined once, in any order. Subgraphs and functions get their inputs' types from
/// the node that runs them, so there `type` may be NULL.
DIMLY_API bool dimly_graph_add_input(dimly_graph* graph, const char* name, const dimly_type* type);
DIMLY_API bool dimly_graph_add_constant(dimly_graph* graph, const char* name,
                                        const dimly_type* type);
DIMLY_API bool dimly_graph_add_node(dimly_graph* graph, const dimly_node* node,
                                    dimly_error** error);
DIMLY_API bool dimly_graph_add_output(dimly_graph* graph, const char* name);
/// What the host believes of a computed value. It is checked, and relied on only if no rule gives
/// that value.
DIMLY_API bool dimly_graph_annotate(dimly_graph* graph, const char* name, const dimly_type* type);
/// Adds a function to the main graph, with values for the attributes that a call leaves out.
DIMLY_API bool dimly_graph_add_function(dimly_graph* graph, const dimly_graph* function,
                                        const dimly_attribute* defaults, size_t count);
/// Inside a function: the node that was added last takes `attribute` from the function's `source`.
DIMLY_API bool dimly_graph_forward(dimly_graph* graph, const char* attribute, const char* source);
/// The node that was added last takes `attribute` from the contents of `value`. Unless `item` is
/// -1, the value gives only that item of a list which the node has, such as `size=[?,-1]`.
DIMLY_API bool dimly_graph_compute(dimly_graph* graph, const char* attribute, const char* value,
                                   int item);

/// Reads a file, which may then be changed or removed, though it can then not be annotated.
/// The limits are the registry's.
DIMLY_API dimly_model* dimly_model_open(const dimly_registry* registry, const char* path,
                                        dimly_error** error);
/// Copies the bytes of such a file.
DIMLY_API dimly_model* dimly_model_from_bytes(const dimly_registry* registry, const void* bytes,
                                              size_t size, dimly_error** error);
DIMLY_API void dimly_model_free(dimly_model* model);

/// Fields that are not needed stay zero.
typedef struct dimly_read_options {
  /// Takes a graph that is still being built: a value that nothing defines is one more input.
  bool partial;
  /// Of a SavedModel: the signature whose inputs and outputs are the model's. Without one, it is
  /// `serving_default`, or the only one.
  const char* signature;
  /// Of a SavedModel: tags that its graph must have. Without any, it is `serve`.
  const char* const* tags;
  size_t tag_count;
} dimly_read_options;

/// As `dimly_model_open` and `dimly_model_from_bytes`; `options` may be NULL.
DIMLY_API dimly_model* dimly_model_open_with(const dimly_registry* registry, const char* path,
                                             const dimly_read_options* options,
                                             dimly_error** error);
DIMLY_API dimly_model* dimly_model_from_bytes_with(const dimly_registry* registry,
                                                   const void* bytes, size_t size,
                                                   const dimly_read_options* options,
                                                   dimly_error** error);

/// Fields that are not needed stay zero.
typedef struct dimly_graph_options {
  /// Types that replace the declared ones. One without an element type keeps the declared one.
  const dimly_named_type* inputs;
  size_t input_count;
  /// Values for symbols of the inputs.
  const dimly_named_number* sizes;
  size_t size_count;
  /// Takes an input that has a default value to be that constant.
  bool use_defaults;
  /// Infers only what holds without any assumption.
  bool no_assume;
  /// Uses an annotation wherever inference cannot tell, and infers on from it.
  bool trust_annotations;
  /// Names that the inputs use for sizes that need not be equal.
  const char* const* distinct;
  size_t distinct_count;
} dimly_graph_options;

/// These infer every value; `options` may be NULL. A failure means that there is no result at all.
/// What goes wrong at a node is among the result's problems.
DIMLY_API dimly_graph_inference* dimly_graph_infer(const dimly_registry* registry,
                                                   const dimly_graph* graph,
                                                   const dimly_graph_options* options,
                                                   dimly_error** error);
DIMLY_API dimly_graph_inference* dimly_model_infer(const dimly_registry* registry,
                                                   const dimly_model* model,
                                                   const dimly_graph_options* options,
                                                   dimly_error** error);
DIMLY_API void dimly_graph_inference_free(dimly_graph_inference* inference);

typedef int dimly_problem_kind;
enum {
  DIMLY_NODE_FAILED,        ///< A node was rejected, or its rule could not run.
  DIMLY_BROKEN_CONSTRAINT,  ///< The options' sizes do not satisfy a constraint.
  DIMLY_NO_RULE,            ///< This and the kinds below are warnings.
  DIMLY_DEAD_BRANCH,        ///< A node was rejected in a subgraph that need not run.
  DIMLY_UNKNOWN_ATTRIBUTE,
  DIMLY_STALE_ANNOTATION,
  DIMLY_MISSING_OPSET,
  DIMLY_NEWER_OPSET,
  DIMLY_INCOMPLETE_CONSTRAINTS,
  DIMLY_ONLY_EMPTY  ///< A node runs only if one of the inputs' sizes is 0.
};

/// Something wrong with a graph, after which inference went on. Its pointers are borrowed.
typedef struct dimly_problem {
  dimly_problem_kind kind;
  const dimly_error* error;
  /// The name of the node that it is about and its op with the attributes, or empty.
  const char* node;
  const char* op;
} dimly_problem;

/// One value of an inferred graph. Its pointers are borrowed.
typedef struct dimly_graph_value {
  dimly_view name;
  /// Empty in the main graph; else the nodes and attributes that lead here, as in `loop/body`.
  dimly_view scope;
  const dimly_type* type;
  /// What the model's signature calls this input or output, or empty.
  dimly_view key;
} dimly_graph_value;

/// Whether every problem is only a warning.
DIMLY_API bool dimly_graph_inference_ok(const dimly_graph_inference* inference);
/// The type of a value, or NULL if there is none of that name.
DIMLY_API const dimly_type* dimly_graph_inference_find(const dimly_graph_inference* inference,
                                                       const char* name);
/// These four give false or NULL past the last.
DIMLY_API bool dimly_graph_inference_value(const dimly_graph_inference* inference, size_t position,
                                           dimly_graph_value* value);
DIMLY_API bool dimly_graph_inference_problem(const dimly_graph_inference* inference,
                                             size_t position, dimly_problem* problem);
DIMLY_API const char* dimly_graph_inference_constraint(const dimly_graph_inference* inference,
                                                       size_t position);
DIMLY_API const char* dimly_graph_inference_assumption(const dimly_graph_inference* inference,
                                                       size_t position);
/// A few lines on how a value got its shape, or on which node lost it and why.
DIMLY_API char* dimly_graph_inference_explain(const dimly_graph_inference* inference,
                                              const char* name, dimly_error** error);
/// For an ONNX model: its `*size` bytes with the inferred types written in.
DIMLY_API char* dimly_graph_inference_annotated(const dimly_graph_inference* inference,
                                                size_t* size, dimly_error** error);
/// Writes the same to a file, which may be the model's own. After a failure the file is untouched.
DIMLY_API bool dimly_graph_inference_write(const dimly_graph_inference* inference, const char* path,
                                           dimly_error** error);

// Cost

/// A count of which a part may be missing. Its pointer is borrowed from the cost.
typedef struct dimly_amount {
  /// All that could be counted, and so a lower bound.
  const dimly_dim* counted;
  bool is_complete;
} dimly_amount;

/// As `dimly::Amounts`, for the whole graph, an op or a node. Its pointers are borrowed.
typedef struct dimly_cost_row {
  /// Both are empty for the whole graph, and `node` is for an op.
  dimly_view op;
  dimly_view node;
  dimly_amount parameters;
  dimly_amount parameter_bytes;
  dimly_amount flops;
  dimly_amount peak_bytes;
} dimly_cost_row;

/// Infers the graph once more, this time counting. It fails only if that passes a limit.
DIMLY_API dimly_cost* dimly_graph_inference_cost(const dimly_graph_inference* inference,
                                                 dimly_error** error);
DIMLY_API void dimly_cost_free(dimly_cost* cost);
DIMLY_API bool dimly_cost_total(const dimly_cost* cost, dimly_cost_row* row);
/// These three give false past the last. The nodes are those of `dimly::Cost::nodes`.
DIMLY_API bool dimly_cost_op(const dimly_cost* cost, size_t position, dimly_cost_row* row);
DIMLY_API bool dimly_cost_node(const dimly_cost* cost, size_t position, dimly_cost_row* row);
/// Something that is missing from the amounts, and why.
DIMLY_API bool dimly_cost_uncounted(const dimly_cost* cost, size_t position, const char** subject,
                                    const char** reason);

// Sizes and conditions as trees

/// `a - b` is `a + -1*b`, and `x in (1, 2)` is `x == 1 or x == 2`.
typedef int dimly_expression_kind;
enum {
  DIMLY_EXPR_UNKNOWN,
  DIMLY_EXPR_NUMBER,
  DIMLY_EXPR_SYMBOL,
  DIMLY_EXPR_ADD,  ///< This, `MULTIPLY`, `MIN`, `MAX`, `AND` and `OR` have any number of operands.
  DIMLY_EXPR_MULTIPLY,
  DIMLY_EXPR_FLOOR_DIV,
  DIMLY_EXPR_FLOOR_MOD,
  DIMLY_EXPR_MIN,
  DIMLY_EXPR_MAX,
  DIMLY_EXPR_EQUAL,  ///< From here on they are conditions.
  DIMLY_EXPR_NOT_EQUAL,
  DIMLY_EXPR_LESS,
  DIMLY_EXPR_LESS_OR_EQUAL,
  DIMLY_EXPR_GREATER,
  DIMLY_EXPR_GREATER_OR_EQUAL,
  DIMLY_EXPR_AND,
  DIMLY_EXPR_OR,
  DIMLY_EXPR_NOT,
  DIMLY_EXPR_WORDS  ///< An assumption that is no formula; its name is its text.
};

/// Reads a size such as `(h+1)//2`, or a condition such as `n <= 4`.
DIMLY_API dimly_expression* dimly_expression_parse(const char* text, dimly_error** error);
DIMLY_API dimly_expression* dimly_dim_tree(const dimly_dim* dim);
/// Each of these is an `AND` with one operand for each line, and so with none if there is none.
DIMLY_API dimly_expression* dimly_inference_fact_tree(const dimly_inference* inference);
DIMLY_API dimly_expression* dimly_inference_assumption_tree(const dimly_inference* inference);
DIMLY_API dimly_expression* dimly_graph_inference_constraint_tree(
    const dimly_graph_inference* inference);
DIMLY_API dimly_expression* dimly_graph_inference_assumption_tree(
    const dimly_graph_inference* inference);
DIMLY_API dimly_expression* dimly_scope_fact_tree(const dimly_scope* scope);
DIMLY_API dimly_expression* dimly_scope_assumption_tree(const dimly_scope* scope);
DIMLY_API void dimly_expression_free(dimly_expression* tree);

DIMLY_API dimly_expression_kind dimly_expression_get_kind(const dimly_expression* tree);
/// NULL past the last.
DIMLY_API const dimly_expression* dimly_expression_operand(const dimly_expression* tree,
                                                           size_t position);
DIMLY_API int64_t dimly_expression_number(const dimly_expression* tree);
/// A symbol's name, without backticks.
DIMLY_API const char* dimly_expression_name(const dimly_expression* tree);
/// Of a symbol that a rule invented, else 0. It stands for that size whatever its name is.
DIMLY_API uint64_t dimly_expression_identity(const dimly_expression* tree);
/// Whether it has a value at these sizes, which is then stored in `*number`; a condition's is 1 or
/// 0. It has none if it needs a symbol that has no size, divides by zero or overflows.
DIMLY_API bool dimly_expression_evaluate(const dimly_expression* tree,
                                         const dimly_named_number* sizes, size_t count,
                                         int64_t* number);
/// Unknown for a condition.
DIMLY_API dimly_dim* dimly_expression_to_dim(const dimly_expression* tree);
DIMLY_API char* dimly_expression_to_string(const dimly_expression* tree);

// Signatures

/// An input or an output. Its pointers are borrowed, and text that it lacks is empty.
typedef struct dimly_port {
  const char* name;
  bool is_optional;
  /// It stands for any number of a node's inputs or outputs, as `T...` does.
  bool is_variadic;
  /// It is one value that holds any number of tensors, as `list(T)` is, and maybe gaps.
  bool is_list;
  bool allows_gaps;
  /// The containers around its tensor, outermost first.
  const dimly_type_kind* containers;
  size_t container_count;
  /// The attributes that have its element type and its number of tensors.
  const char* type_variable;
  const char* count_variable;
  /// The element types that it may have. If there are none, it may have any.
  const dimly_dtype* dtypes;
  size_t dtype_count;
} dimly_port;

/// An attribute, which may be a type variable or a count. Its pointers are borrowed.
typedef struct dimly_parameter {
  const char* name;
  /// What it may be, as a rule writes that, such as `int` or `[string]`.
  const char* const* kinds;
  size_t kind_count;
  /// The only strings and the only element types that it may be, if there are any.
  const char* const* choices;
  size_t choice_count;
  const dimly_dtype* dtypes;
  size_t dtype_count;
  /// NULL if it has none.
  const dimly_value* default_value;
  /// Leaving it out is an error once the rule needs it.
  bool is_required;
  /// The inputs or the rule tell it, so a node need not.
  bool is_inferred;
} dimly_parameter;

/// The signature at the op's version.
DIMLY_API dimly_signature* dimly_op_signature(const dimly_op* op);
DIMLY_API void dimly_signature_free(dimly_signature* signature);
DIMLY_API const char* dimly_signature_name(const dimly_signature* signature);
/// These four give NULL past the last.
DIMLY_API const dimly_port* dimly_signature_input(const dimly_signature* signature,
                                                  size_t position);
DIMLY_API const dimly_port* dimly_signature_output(const dimly_signature* signature,
                                                   size_t position);
DIMLY_API const dimly_parameter* dimly_signature_attribute(const dimly_signature* signature,
                                                           size_t position);
/// An attribute that the rule accepts and never reads.
DIMLY_API const char* dimly_signature_ignored(const dimly_signature* signature, size_t position);

// Scopes

DIMLY_API dimly_scope* dimly_scope_new(void);
/// What one of the two learns afterwards does not reach the other.
DIMLY_API dimly_scope* dimly_scope_copy(const dimly_scope* scope);
DIMLY_API void dimly_scope_free(dimly_scope* scope);
/// As `dimly_op_infer`, but under the scope's facts, to which it adds. The result's facts are those
/// that are new. A failure leaves the scope as it was.
DIMLY_API bool dimly_scope_infer(dimly_scope* scope, const dimly_op* op,
                                 const dimly_type* const* inputs, size_t count,
                                 dimly_inference* result, dimly_error** error);
/// Adds a fact that the host knows. One that is found to contradict the others is rejected.
DIMLY_API bool dimly_scope_require(dimly_scope* scope, const dimly_expression* condition,
                                   dimly_error** error);
/// An earlier type, as simple as the facts have made it since.
DIMLY_API dimly_type* dimly_scope_simplified(const dimly_scope* scope, const dimly_type* type,
                                             dimly_error** error);

#ifdef __cplusplus
}
#endif

#endif
