// The C interface, from C. It frees all that it owns, so the sanitizers also check the ownership.
#include <dimly/dimly.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void check(bool holds, const char* claim, int line) {
  if (holds) return;
  ++failures;
  fprintf(stderr, "line %d: %s\n", line, claim);
}
#define CHECK(claim) check(claim, #claim, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static bool same(const char* got, const char* wanted) {
  if (got != NULL && strcmp(got, wanted) == 0) return true;
  fprintf(stderr, "got %s\n", got != NULL ? got : "NULL");
  return false;
}

static bool takes(char* got, const char* wanted) {
  const bool result = same(got, wanted);
  dimly_string_free(got);
  return result;
}

static bool is_type(const dimly_type* type, const char* wanted) {
  return takes(dimly_type_to_string(type), wanted);
}

static bool takes_type(dimly_type* type, const char* wanted) {
  const bool result = is_type(type, wanted);
  dimly_type_free(type);
  return result;
}

static bool takes_error(dimly_error* error, dimly_error_kind kind, const char* part) {
  const bool result =
      dimly_error_get_kind(error) == kind && strstr(dimly_error_message(error), part);
  if (!result && error != NULL) fprintf(stderr, "got %s\n", dimly_error_message(error));
  dimly_error_free(error);
  return result;
}

// Infers an op on one or two inputs.
static bool infer(const dimly_op* op, const char* first, const char* second,
                  dimly_inference* result, dimly_error** error) {
  dimly_type* a = dimly_type_parse(first, NULL);
  dimly_type* b = dimly_type_parse(second, NULL);
  const dimly_type* inputs[] = {a, b};
  const bool ok = dimly_op_infer(op, inputs, second != NULL ? 2 : 1, result, error);
  dimly_type_free(a);
  dimly_type_free(b);
  return ok;
}

static void test_dtypes(void) {
  const char* names =
      "bool string int2 int4 int8 int16 int32 int64 uint2 uint4 uint8 uint16 uint32 uint64 float16 "
      "bfloat16 float32 float64 complex64 complex128 float4e2m1 float8e4m3fn float8e4m3fnuz "
      "float8e4m3b11fnuz float8e5m2 float8e5m2fnuz float8e8m0 qint8 quint8 qint16 quint16 qint32 "
      "resource variant float6e2m3 float6e3m2 complex32 bcomplex32 float8e5m3fnu float4e2m1fnx2 "
      "quint4x2 quint2x4 bits1x8 bits2x4 bits4x2 bits8 bits16 int1 int3 int5 int6 int7 uint1 uint3 "
      "uint5 uint6 uint7 ";
  for (dimly_dtype dtype = DIMLY_BOOL; dtype <= DIMLY_UINT7; ++dtype) {
    char wanted[32];
    const int length = (int)strcspn(names, " ");
    snprintf(wanted, sizeof wanted, "%.*s[]", length, names);
    CHECK(takes_type(dimly_type_new_tensor(dtype, 0, NULL), wanted));
    names += length + 1;
  }
}

static void test_symbolic_types(void) {
  dimly_dim* n = dimly_dim_new_symbol("n");
  dimly_dim* twice = dimly_dim_combine(n, DIMLY_ADD, n);
  dimly_type* type = dimly_type_new_tensor(DIMLY_FLOAT32, 3, (int64_t[]){1, DIMLY_UNKNOWN, 3});
  CHECK(dimly_type_set_dim(type, 0, twice));
  CHECK(!dimly_type_set_dim(type, 3, n) && !dimly_type_set_dim(type, -1, n));
  CHECK(is_type(type, "float32[2*n,?,3]"));
  CHECK(dimly_type_rank(type) == 3 && dimly_type_dtype(type) == DIMLY_FLOAT32);
  CHECK(dimly_type_size(type, 0) == DIMLY_UNKNOWN && dimly_type_size(type, 2) == 3);
  CHECK(dimly_dim_equal(dimly_type_dim(type, 0), twice) && dimly_dim_is_symbolic(twice));
  CHECK(takes_type(dimly_type_at(type, &(dimly_named_number){"n", 4}, 1), "float32[8,?,3]"));

  dimly_type* list = dimly_type_new_container(DIMLY_SEQUENCE, DIMLY_UNKNOWN_DTYPE, type);
  CHECK(dimly_type_set_length(list, n) && !dimly_type_set_length(type, n));
  CHECK(takes(dimly_dim_to_string(dimly_type_length(list)), "n"));
  CHECK(dimly_type_equal(dimly_type_inner(list, 0), type) && dimly_type_inner(list, 1) == NULL);
  CHECK(takes_type(dimly_type_new_absent(), "_"));
  dimly_type_free(list);
  dimly_type_free(type);
  dimly_dim_free(twice);
  dimly_dim_free(n);
}

static void test_contents(void) {
  dimly_dim* unknown = dimly_dim_new_unknown();
  dimly_type* ints = dimly_type_new_tensor(DIMLY_INT64, 1, (int64_t[]){2});
  CHECK(!dimly_type_set_element(ints, 0, unknown) && !dimly_type_set_ints(ints, (int64_t[]){4}, 1));
  CHECK(dimly_type_set_ints(ints, (int64_t[]){4, -1}, 2) &&
        dimly_type_set_element(ints, 0, unknown));
  int64_t number = 0;
  CHECK(dimly_dim_number(dimly_type_element(ints, 1), &number) && number == -1);
  CHECK(takes_type(ints, "int64[2]=[?,-1]"));
  dimly_dim_free(unknown);

  dimly_type* scale = dimly_type_new_tensor(DIMLY_FLOAT32, 0, NULL);
  double real = 0;
  CHECK(dimly_type_set_floats(scale, (double[]){0.5}, 1));
  CHECK(dimly_type_float_element(scale, 0, &real) && real == 0.5);
  CHECK(dimly_type_element(scale, 0) == NULL && !dimly_type_float_element(scale, 1, &real));
  dimly_type_free(scale);
}

static void test_op(const dimly_registry* registry, dimly_inference* result) {
  dimly_value* axis = dimly_value_new_int(0);
  dimly_error* error = NULL;
  dimly_op* op =
      dimly_op_new(registry, "onnx.Concat@13", &(dimly_attribute){"axis", axis}, 1, &error);
  dimly_value_free(axis);
  CHECK(error == NULL && infer(op, "[n,k]", "[n,3]", result, &error));
  CHECK(same(dimly_inference_fact(result, 0), "k == 3") && dimly_inference_fact(result, 1) == NULL);

  const dimly_type* own[] = {dimly_inference_output(result, 0), dimly_inference_output(result, 0)};
  CHECK(dimly_op_infer(op, own, 2, result, NULL));
  CHECK(is_type(dimly_inference_output(result, 0), "[4*n,3]"));

  CHECK(!infer(op, "[2,3]", "[2,4]", result, &error));
  CHECK(dimly_inference_output_count(result) == 0 && dimly_error_line(error) > 0);
  CHECK(takes_error(error, DIMLY_REJECTED, "3 and 4"));
  dimly_op_free(op);

  CHECK(dimly_op_new(registry, "onnx.Concot", NULL, 0, &error) == NULL);
  CHECK(takes_error(error, DIMLY_USAGE, "onnx.Concat"));
}

static void test_loading(const dimly_registry* shipped, dimly_inference* result) {
  dimly_registry* registry = dimly_registry_copy(shipped);
  dimly_error* error = NULL;
  CHECK(!dimly_registry_load_text(registry, "op A { s -> x }\nop B { s -> y }", "m.shape", &error));
  CHECK(same(dimly_error_file(error), "m.shape") && dimly_error_column(error) == 13);
  CHECK(dimly_error_line(dimly_error_next(error)) == 2);
  CHECK(takes(dimly_error_to_string(error),
              "m.shape:1:13: error: unknown name 'x'\n  op A { s -> x }\n              ^"));
  CHECK(takes_error(error, DIMLY_RULE_FAULT, "x"));
  CHECK(!dimly_registry_load(registry, (const char*[]){"no/such.shape"}, 1, &error));
  CHECK(takes_error(error, DIMLY_UNREADABLE, ""));

  CHECK(dimly_registry_load_text(registry, "op Pair { [n]; [?, n] -> [n] }", NULL, &error));
  dimly_op* op = dimly_op_new(registry, "Pair", NULL, 0, NULL);
  dimly_registry_free(registry);
  CHECK(!infer(op, "[2]", "[1,3]", result, &error));
  CHECK(dimly_error_input(error) == 1 && dimly_error_dimension(error) == 1);
  CHECK(dimly_op_new(shipped, "Pair", NULL, 0, NULL) == NULL);
  dimly_error_free(error);
  dimly_op_free(op);
}

static void test_limits(dimly_inference* result) {
  dimly_error* error = NULL;
  CHECK(dimly_registry_new(&(dimly_named_number){"ranks", 2}, 1, &error) == NULL);
  CHECK(takes_error(error, DIMLY_USAGE, "ranks"));
  dimly_registry* registry = dimly_registry_new(&(dimly_named_number){"rank", 2}, 1, NULL);
  dimly_op* op = dimly_op_new(registry, "onnx.Relu", NULL, 0, NULL);
  CHECK(infer(op, "[1,2]", NULL, result, NULL) && !infer(op, "[1,2,3]", NULL, result, &error));
  CHECK(takes_error(error, DIMLY_LIMIT, "rank"));
  dimly_op_free(op);
  dimly_registry_free(registry);
}

static dimly_value* rotate(void* context, const dimly_value* const* arguments, size_t count,
                           const char** reason) {
  size_t length = 0;
  if (context == NULL || count != 1 || !dimly_value_list(arguments[0], &length) || length == 0) {
    *reason = "nothing to rotate";
    return NULL;
  }
  dimly_value* list = dimly_value_new_list();
  for (size_t at = 1; at <= length; ++at) {
    dimly_value_append(list, dimly_value_item(arguments[0], at % length));
  }
  return list;
}

static void count_release(void* context) { ++*(int*)context; }

static void test_host_function(dimly_inference* result) {
  int released = 0;
  dimly_error* error = NULL;
  dimly_registry* registry = dimly_registry_new(NULL, 0, NULL);
  CHECK(dimly_registry_add_function(registry, "rotate", 1, rotate, &released, count_release));
  CHECK(dimly_registry_load_text(registry, "op Rotate { s -> rotate(s) }", NULL, NULL));
  dimly_op* op = dimly_op_new(registry, "Rotate", NULL, 0, NULL);
  dimly_registry_free(registry);
  CHECK(infer(op, "[1,2,3]", NULL, result, NULL));
  CHECK(is_type(dimly_inference_output(result, 0), "[2,3,1]"));
  CHECK(!infer(op, "[]", NULL, result, &error) && released == 0);
  CHECK(takes_error(error, DIMLY_REJECTED, "nothing to rotate"));
  dimly_op_free(op);
  CHECK(released == 1);
  CHECK(!dimly_registry_add_function(NULL, "f", 1, rotate, &released, count_release) &&
        released == 2);
}

static bool is_view(dimly_view view, const char* wanted) {
  return view.size == strlen(wanted) && memcmp(view.data, wanted, view.size) == 0;
}

// Checks the arguments that the rule of `test_values` passes on, and gives back the last.
static dimly_value* inspect(void* context, const dimly_value* const* arguments, size_t count,
                            const char** reason) {
  double scale = 0;
  bool flip = false;
  dimly_view mode = {0};
  dimly_dtype to = DIMLY_UNKNOWN_DTYPE;
  (void)reason;
  ++*(int*)context;
  CHECK(count == 6 && dimly_value_float(arguments[0], &scale) && scale == 0.5);
  CHECK(dimly_value_bool(arguments[1], &flip) && flip);
  CHECK(dimly_value_string(arguments[2], &mode) && mode.size == 3 && !memcmp(mode.data, "a\0b", 3));
  CHECK(dimly_value_dtype(arguments[3], &to) && to == DIMLY_FLOAT16);
  CHECK(is_type(dimly_value_type(arguments[4]), "int8[2]=[1,2]"));
  CHECK(!dimly_value_float(arguments[1], &scale) && !dimly_value_bool(arguments[0], &flip));
  CHECK(!dimly_value_dtype(arguments[2], &to) && !dimly_value_type(arguments[3]));
  int64_t sizes[2] = {0};
  CHECK(dimly_value_int(dimly_value_item(arguments[5], 0), &sizes[1]));
  CHECK(dimly_value_int(dimly_value_item(arguments[5], 1), &sizes[0]));
  return dimly_value_new_ints(sizes, 2);
}

static void test_values(dimly_inference* result) {
  const char* rule =
      "op All(x; scale: float, flip: bool, mode: string, to: dtype, t: tensor, size: [int]) -> to"
      "{ ? -> inspect(scale, flip, mode, to, t, size) }";
  int calls = 0;
  dimly_registry* registry = dimly_registry_new(NULL, 0, NULL);
  CHECK(dimly_registry_add_function(registry, "inspect", 6, inspect, &calls, NULL));
  CHECK(dimly_registry_load_text(registry, rule, NULL, NULL));
  dimly_type* tensor = dimly_type_parse("int8[2]=[1,2]", NULL);
  dimly_value* values[] = {
      dimly_value_new_float(0.5),        dimly_value_new_bool(true),
      dimly_value_new_string("a\0b", 3), dimly_value_new_dtype(DIMLY_FLOAT16),
      dimly_value_new_type(tensor),      dimly_value_new_ints((int64_t[]){0, 7}, 2)};
  const dimly_attribute attributes[] = {{"scale", values[0]}, {"flip", values[1]},
                                        {"mode", values[2]},  {"to", values[3]},
                                        {"t", values[4]},     {"size", values[5]}};
  dimly_op* op = dimly_op_new(registry, "All", attributes, COUNT(attributes), NULL);
  for (size_t at = 0; at < COUNT(values); ++at) dimly_value_free(values[at]);
  dimly_type_free(tensor);
  CHECK(infer(op, "[1]", NULL, result, NULL) && calls > 0);
  CHECK(is_type(dimly_inference_output(result, 0), "float16[7,0]"));
  CHECK(!dimly_value_new_dtype(999) && !dimly_value_new_type(NULL));
  CHECK(!dimly_value_new_ints(NULL, 1) && !dimly_value_new_string(NULL, 1));
  dimly_op_free(op);
  dimly_registry_free(registry);
}

static bool add_node(dimly_graph* graph, const char* op, const char* input, const char* output) {
  const dimly_node node = {.op = op,
                           .inputs = &input,
                           .input_count = 1,
                           .outputs = &output,
                           .output_count = 1,
                           .name = output};
  return dimly_graph_add_node(graph, &node, NULL);
}

static dimly_graph* new_body(const char* name, const char* op, const char* output) {
  dimly_graph* body = dimly_graph_new(name);
  CHECK(add_node(body, op, "x", output) && dimly_graph_add_output(body, output));
  return body;
}

static void add_function(dimly_graph* graph) {
  dimly_graph* function = new_body("Flat", "onnx.Flatten", "out");
  dimly_value* zero = dimly_value_new_int(0);
  CHECK(dimly_graph_add_input(function, "x", NULL) && dimly_graph_forward(function, "axis", "at"));
  CHECK(dimly_graph_add_function(graph, function, &(dimly_attribute){"at", zero}, 1));
  dimly_value_free(zero);
  dimly_graph_free(function);
}

static void add_choice(dimly_graph* graph) {
  dimly_type* yes = dimly_type_parse("bool[]=true", NULL);
  dimly_graph* then = new_body("then_branch", "onnx.Transpose", "a");
  dimly_graph* otherwise = new_body("else_branch", "onnx.Relu", "b");
  const dimly_node node = {.op = "onnx.If",
                           .inputs = (const char*[]){"yes"},
                           .input_count = 1,
                           .outputs = (const char*[]){"chosen"},
                           .output_count = 1,
                           .subgraphs = (const dimly_graph*[]){then, otherwise},
                           .subgraph_count = 2};
  CHECK(dimly_graph_add_constant(graph, "yes", yes) && dimly_graph_add_node(graph, &node, NULL));
  dimly_graph_free(otherwise);
  dimly_graph_free(then);
  dimly_type_free(yes);
}

static void test_graph(const dimly_registry* registry) {
  dimly_type* x = dimly_type_parse("float32[n,3]", NULL);
  dimly_graph* graph = dimly_graph_new(NULL);
  CHECK(dimly_graph_add_input(graph, "x", x) && add_node(graph, "Flat", "x", "flat"));
  add_function(graph);
  add_choice(graph);
  CHECK(add_node(graph, "Mystery", "x", "told") && dimly_graph_annotate(graph, "told", x));
  dimly_graph_inference* result = dimly_graph_infer(registry, graph, NULL, NULL);
  dimly_graph_free(graph);
  dimly_type_free(x);

  CHECK(is_type(dimly_graph_inference_find(result, "flat"), "float32[1,3*n]"));
  CHECK(is_type(dimly_graph_inference_find(result, "chosen"), "float32[3,n]"));
  CHECK(is_type(dimly_graph_inference_find(result, "told"), "float32[n,3]"));
  dimly_problem problem;
  CHECK(dimly_graph_inference_ok(result) && !dimly_graph_inference_problem(result, 1, &problem));
  CHECK(dimly_graph_inference_problem(result, 0, &problem) && problem.kind == DIMLY_NO_RULE &&
        same(problem.node, "told"));
  dimly_graph_value value;
  CHECK(dimly_graph_inference_value(result, 0, &value) && is_view(value.name, "x"));
  dimly_error* error = NULL;
  CHECK(!dimly_graph_inference_write(result, "never.onnx", &error));
  CHECK(takes_error(error, DIMLY_USAGE, "model"));
  dimly_graph_inference_free(result);
}

static bool is_amount(dimly_amount amount, const char* expected, bool is_complete) {
  return takes(dimly_dim_to_string(amount.counted), expected) && amount.is_complete == is_complete;
}

static void test_cost(const dimly_registry* registry) {
  dimly_graph* graph = dimly_graph_new(NULL);
  dimly_type* type = dimly_type_parse("float32[n,n]", NULL);
  dimly_graph_add_input(graph, "x", type);
  dimly_type_free(type);
  const char* names[] = {"x", "x", "y", "z"};
  dimly_node node = {.op = "onnx.MatMul",
                     .inputs = names,
                     .input_count = 2,
                     .outputs = names + 2,
                     .output_count = 1};
  CHECK(dimly_graph_add_node(graph, &node, NULL));
  node.op = "my.Mystery";
  node.outputs = names + 3;
  CHECK(dimly_graph_add_node(graph, &node, NULL));
  dimly_graph_inference* result = dimly_graph_infer(registry, graph, NULL, NULL);
  dimly_cost* cost = dimly_graph_inference_cost(result, NULL);
  dimly_graph_inference_free(result);
  dimly_graph_free(graph);

  dimly_cost_row row = {0};
  CHECK(dimly_cost_total(cost, &row) && is_amount(row.flops, "2*n*n*n", false));
  CHECK(dimly_cost_node(cost, 0, &row) && is_amount(row.peak_bytes, "8*n*n", true));
  CHECK(dimly_cost_op(cost, 1, &row) && is_view(row.op, "onnx.MatMul"));
  CHECK(!dimly_cost_op(cost, 2, &row) && !dimly_cost_node(cost, 2, &row));
  const char* subject = "";
  const char* reason = "";
  CHECK(dimly_cost_uncounted(cost, 0, &subject, &reason) && strstr(subject, "my.Mystery"));
  CHECK(!dimly_cost_total(NULL, &row) && dimly_graph_inference_cost(NULL, NULL) == NULL);
  dimly_cost_free(cost);
}

static void test_model(const dimly_registry* shipped, const char* path) {
  dimly_registry* registry = dimly_registry_copy(shipped);
  const char* rules =
      "pack com.example\nop Patchify(x: T) -> T { ignore size\n [n, ?, h, ?] -> [n, h, 768] }";
  CHECK(dimly_registry_load_text(registry, rules, NULL, NULL));
  dimly_model* model = dimly_model_open(registry, path, NULL);
  const dimly_graph_options options = {.sizes = &(dimly_named_number){"batch", 2}, .size_count = 1};
  dimly_graph_inference* result = dimly_model_infer(registry, model, &options, NULL);
  dimly_model_free(model);
  dimly_registry_free(registry);
  size_t size = 0;
  char* bytes = dimly_graph_inference_annotated(result, &size, NULL);
  dimly_graph_inference_free(result);

  // Without the rule, the types come from what was written.
  model = dimly_model_from_bytes(shipped, bytes, size, NULL);
  dimly_string_free(bytes);
  result = dimly_model_infer(shipped, model, NULL, NULL);
  CHECK(is_type(dimly_graph_inference_find(result, "tokens"), "float32[2,height,64]"));
  char* story = dimly_graph_inference_explain(result, "tokens", NULL);
  CHECK(story != NULL && strstr(story, "MatMul"));
  dimly_string_free(story);
  dimly_graph_inference_free(result);
  dimly_model_free(model);

  dimly_error* error = NULL;
  CHECK(dimly_model_from_bytes(shipped, "\xff\xff", 2, &error) == NULL);
  CHECK(takes_error(error, DIMLY_MALFORMED, ""));
}

static void test_saved_model(const dimly_registry* registry, const char* path) {
  dimly_error* error = NULL;
  dimly_read_options options = {.signature = "train"};
  CHECK(!dimly_model_open_with(registry, path, &options, &error));
  CHECK(takes_error(error, DIMLY_USAGE, "serving_default"));
  options = (dimly_read_options){.tags = (const char*[]){"serve", "gpu"}, .tag_count = 2};
  CHECK(!dimly_model_open_with(registry, path, &options, &error));
  CHECK(takes_error(error, DIMLY_USAGE, "[serve]"));

  options.signature = "serving_default";
  options.tag_count = 1;
  dimly_model* model = dimly_model_open_with(registry, path, &options, NULL);
  dimly_graph_inference* result = dimly_model_infer(registry, model, NULL, NULL);
  dimly_graph_value value;
  CHECK(dimly_graph_inference_value(result, 0, &value) && is_view(value.key, "tokens"));
  dimly_graph_inference_free(result);
  dimly_model_free(model);
}

static void test_partial_model(const dimly_registry* registry) {
  // Its graph is y = Not(x) at opset 18, and nothing defines x.
  const char bytes[] = "\010\010\102\002\020\022\072\015\012\013\012\001x\022\001y\042\003Not";
  dimly_error* error = NULL;
  CHECK(!dimly_model_from_bytes_with(registry, bytes, sizeof bytes - 1, NULL, &error));
  CHECK(takes_error(error, DIMLY_MALFORMED, "'x'"));
  const dimly_read_options options = {.partial = true};
  dimly_model* model =
      dimly_model_from_bytes_with(registry, bytes, sizeof bytes - 1, &options, NULL);
  dimly_graph_inference* result = dimly_model_infer(registry, model, NULL, NULL);
  CHECK(is_type(dimly_graph_inference_find(result, "y"), "bool?"));
  dimly_graph_inference_free(result);
  dimly_model_free(model);
}

static void test_bad_arguments(const dimly_registry* registry, dimly_inference* result) {
  dimly_error* error = NULL;
  CHECK(!dimly_op_infer(NULL, NULL, 0, result, &error) && takes_error(error, DIMLY_USAGE, "NULL"));
  CHECK(dimly_type_parse("[1,", &error) == NULL && takes_error(error, DIMLY_MALFORMED, ""));
  CHECK(dimly_op_new(registry, "onnx.Relu", NULL, 1, NULL) == NULL);
  CHECK(dimly_type_new_tensor(999, 0, NULL) == NULL && dimly_type_new_tensor(0, -2, NULL) == NULL);
  CHECK(dimly_type_new_tensor(DIMLY_BOOL, 1, (int64_t[]){-5}) == NULL);
  CHECK(dimly_type_to_string(NULL) == NULL && dimly_type_dim(NULL, 0) == NULL);
  CHECK(dimly_graph_infer(registry, NULL, NULL, NULL) == NULL && !dimly_value_int(NULL, NULL));
  dimly_dim* one = dimly_dim_new_number(1);
  CHECK(dimly_dim_combine(one, 99, one) == NULL && dimly_dim_combine(one, DIMLY_ADD, NULL) == NULL);
  dimly_dim_free(one);
}

// Whether a tree has just this line.
static bool takes_line(dimly_expression* all, const char* wanted) {
  const bool result = dimly_expression_get_kind(all) == DIMLY_EXPR_AND &&
                      dimly_expression_operand(all, 1) == NULL &&
                      takes(dimly_expression_to_string(dimly_expression_operand(all, 0)), wanted);
  dimly_expression_free(all);
  return result;
}

static void test_trees(void) {
  dimly_expression* parsed = dimly_expression_parse("(1 + h)//2", NULL);
  dimly_dim* size = dimly_expression_to_dim(parsed);
  dimly_expression* tree = dimly_dim_tree(size);
  const dimly_expression* h = dimly_expression_operand(dimly_expression_operand(tree, 0), 0);
  CHECK(dimly_expression_get_kind(tree) == DIMLY_EXPR_FLOOR_DIV);
  CHECK(dimly_expression_number(dimly_expression_operand(tree, 1)) == 2);
  CHECK(same(dimly_expression_name(h), "h") && dimly_expression_identity(h) == 0);
  int64_t number = 0;
  CHECK(dimly_expression_evaluate(tree, &(dimly_named_number){"h", 7}, 1, &number) && number == 4);
  CHECK(!dimly_expression_evaluate(tree, NULL, 0, &number));
  dimly_error* error = NULL;
  CHECK(!dimly_expression_parse("n <", &error) && takes_error(error, DIMLY_MALFORMED, "expected"));
  CHECK(!dimly_dim_tree(NULL) && !dimly_expression_name(NULL) && !dimly_scope_fact_tree(NULL));
  dimly_expression_free(tree);
  dimly_dim_free(size);
  dimly_expression_free(parsed);
}

static void test_signature(const dimly_registry* registry) {
  dimly_op* op = dimly_op_new(registry, "Join", NULL, 0, NULL);
  dimly_signature* signature = dimly_op_signature(op);
  dimly_op_free(op);
  const dimly_port* input = dimly_signature_input(signature, 0);
  CHECK(same(dimly_signature_name(signature), "Join") && !dimly_signature_input(signature, 1));
  CHECK(same(input->name, "xs") && input->is_list && input->allows_gaps && !input->is_variadic);
  CHECK(same(input->type_variable, "T") && input->dtype_count == 1 &&
        input->dtypes[0] == DIMLY_INT8);
  CHECK(same(dimly_signature_output(signature, 0)->name, "y"));
  const dimly_parameter* size = dimly_signature_attribute(signature, 0);
  CHECK(size->is_required && !size->default_value && same(size->kinds[0], "[int]"));
  const dimly_parameter* mode = dimly_signature_attribute(signature, 1);
  CHECK(mode->choice_count == 2 && same(mode->choices[1], "b"));
  CHECK(dimly_value_string(mode->default_value, NULL));
  CHECK(same(dimly_signature_ignored(signature, 0), "note") && !dimly_op_signature(NULL));
  dimly_signature_free(signature);
}

static void test_lists_and_symbolic_attributes(const dimly_registry* registry,
                                               dimly_inference* result) {
  dimly_dim* n = dimly_dim_new_symbol("n");
  dimly_type* item = dimly_type_parse("int8[2]", NULL);
  dimly_type* gap = dimly_type_new_absent();
  dimly_type* list = dimly_type_new_list((const dimly_type*[]){item, gap}, 2);
  CHECK(dimly_type_get_kind(list) == DIMLY_LIST && is_type(list, "list(int8[2],_)"));
  CHECK(takes(dimly_dim_to_string(dimly_type_length(list)), "2"));
  CHECK(takes_type(dimly_type_new_repeated(item, n), "list(int8[2]...,n)"));

  dimly_value* symbolic = dimly_value_new_dim(n);
  dimly_dim* back = dimly_value_to_dim(symbolic);
  dimly_value* size = dimly_value_new_list();
  CHECK(dimly_dim_equal(back, n) && !dimly_value_to_dim(size) &&
        dimly_value_append(size, symbolic));
  dimly_op* op = dimly_op_new(registry, "Join", &(dimly_attribute){"size", size}, 1, NULL);
  CHECK(dimly_op_infer(op, (const dimly_type*[]){list}, 1, result, NULL));
  CHECK(is_type(dimly_inference_output(result, 0), "int8[2,n]"));
  dimly_op_free(op);
  dimly_value_free(size);
  dimly_dim_free(back);
  dimly_value_free(symbolic);
  dimly_type_free(list);
  dimly_type_free(gap);
  dimly_type_free(item);
  dimly_dim_free(n);
}

static void add_parsed(dimly_graph* graph, const char* name, const char* text) {
  dimly_type* type = dimly_type_parse(text, NULL);
  CHECK(dimly_graph_add_input(graph, name, type));
  dimly_type_free(type);
}

static void test_computed_attributes(const dimly_registry* registry) {
  dimly_graph* graph = dimly_graph_new(NULL);
  add_parsed(graph, "xs", "list(int8[1])");
  add_parsed(graph, "count", "int64[]=n");
  add_parsed(graph, "v", "[n]");
  CHECK(!dimly_graph_compute(graph, "size", "count", 0));
  dimly_node node = {.op = "Join(size=[3,?])",
                     .inputs = (const char*[]){"xs"},
                     .input_count = 1,
                     .outputs = (const char*[]){"y"},
                     .output_count = 1};
  CHECK(dimly_graph_add_node(graph, &node, NULL) && dimly_graph_compute(graph, "size", "count", 1));
  node.op = "Few";
  node.inputs = (const char*[]){"v"};
  node.outputs = (const char*[]){"z"};
  CHECK(dimly_graph_add_node(graph, &node, NULL));
  dimly_graph_inference* inference = dimly_graph_infer(registry, graph, NULL, NULL);
  CHECK(is_type(dimly_graph_inference_find(inference, "y"), "int8[1,3,n]"));
  CHECK(same(dimly_graph_inference_constraint(inference, 0), "n <= 4"));
  CHECK(same(dimly_graph_inference_assumption(inference, 0), "n >= 2"));
  CHECK(!dimly_graph_inference_constraint(inference, 1));
  CHECK(!dimly_graph_inference_assumption(inference, 1));
  CHECK(takes_line(dimly_graph_inference_constraint_tree(inference), "n <= 4"));
  CHECK(takes_line(dimly_graph_inference_assumption_tree(inference), "n >= 2"));
  dimly_graph_inference_free(inference);
  dimly_graph_free(graph);
}

static void test_scope(const dimly_registry* registry, dimly_inference* result) {
  dimly_scope* scope = dimly_scope_new();
  dimly_op* few = dimly_op_new(registry, "Few", NULL, 0, NULL);
  dimly_type* type = dimly_type_parse("[n]", NULL);
  const dimly_type* inputs[] = {type};
  dimly_expression* many = dimly_expression_parse("n == 10", NULL);
  dimly_scope* copy = dimly_scope_copy(scope);
  CHECK(dimly_scope_infer(scope, few, inputs, 1, result, NULL));
  CHECK(takes_line(dimly_inference_fact_tree(result), "n <= 4"));
  CHECK(takes_line(dimly_inference_assumption_tree(result), "n >= 2"));
  CHECK(same(dimly_inference_assumption(result, 0), "n >= 2"));
  CHECK(!dimly_inference_assumption(result, 1));
  dimly_error* error = NULL;
  CHECK(!dimly_scope_require(scope, many, &error) && takes_error(error, DIMLY_REJECTED, "n == 10"));
  CHECK(takes_line(dimly_scope_fact_tree(scope), "n <= 4"));
  CHECK(takes_line(dimly_scope_assumption_tree(scope), "n >= 2"));
  CHECK(dimly_scope_require(copy, many, NULL));
  CHECK(takes_type(dimly_scope_simplified(copy, type, NULL), "[10]"));
  CHECK(!dimly_scope_infer(copy, few, inputs, 1, result, NULL) &&
        !dimly_inference_fact_tree(result));
  dimly_scope_free(copy);
  dimly_expression_free(many);
  dimly_type_free(type);
  dimly_op_free(few);
  dimly_scope_free(scope);
}

static void test_chained_calls(const dimly_registry* registry, dimly_inference* result) {
  dimly_op* unique = dimly_op_new(registry, "onnx.Unique outputs 2", NULL, 0, NULL);
  dimly_op* concat = dimly_op_new(registry, "onnx.Concat(axis=0)", NULL, 0, NULL);
  CHECK(infer(unique, "int64[9]", NULL, result, NULL));
  dimly_type* a = dimly_type_copy(dimly_inference_output(result, 0));
  CHECK(infer(unique, "int64[9]", NULL, result, NULL));
  dimly_expression* tree = dimly_dim_tree(dimly_type_dim(dimly_inference_output(result, 0), 0));
  dimly_dim* size = dimly_expression_to_dim(tree);
  dimly_type* b = dimly_type_new_tensor(DIMLY_INT64, 1, NULL);
  CHECK(dimly_expression_identity(tree) != 0 && dimly_type_set_dim(b, 0, size));
  CHECK(dimly_type_equal(b, dimly_inference_output(result, 0)) && !dimly_type_equal(a, b));
  CHECK(dimly_op_infer(concat, (const dimly_type*[]){a, b}, 2, result, NULL));
  CHECK(is_type(dimly_inference_output(result, 0), "int64[_0+_1]"));
  dimly_type_free(b);
  dimly_dim_free(size);
  dimly_expression_free(tree);
  dimly_type_free(a);
  dimly_op_free(concat);
  dimly_op_free(unique);
}

static void test_for_hosts(dimly_inference* result) {
  const char* rules =
      "op Few { [n] -> [2 if assume n >= 2 else n] where { require n <= 4 } }\n"
      "op Join(xs: list(T?)) -> y: T {\n type T: int8\n ignore note\n"
      " attr size: [int], mode: \"a\" | \"b\" = \"a\"\n ... -> [len(xs), *size]\n}";
  dimly_registry* registry = dimly_registry_new(NULL, 0, NULL);
  CHECK(dimly_registry_load_text(registry, rules, NULL, NULL));
  test_trees();
  test_signature(registry);
  test_lists_and_symbolic_attributes(registry, result);
  test_computed_attributes(registry);
  test_scope(registry, result);
  test_chained_calls(registry, result);
  dimly_registry_free(registry);
}

// Takes an ONNX model, a SavedModel and the version.
int main(int argc, char** argv) {
  if (argc != 4) return 2;
  dimly_registry* registry = dimly_registry_new(NULL, 0, NULL);
  dimly_inference* result = dimly_inference_new();
  CHECK(same(dimly_version(), argv[3]));
  test_dtypes();
  test_symbolic_types();
  test_contents();
  test_op(registry, result);
  test_loading(registry, result);
  test_limits(result);
  test_host_function(result);
  test_values(result);
  test_graph(registry);
  test_cost(registry);
  test_model(registry, argv[1]);
  test_saved_model(registry, argv[2]);
  test_partial_model(registry);
  test_bad_arguments(registry, result);
  test_for_hosts(result);
  dimly_inference_free(result);
  dimly_registry_free(registry);
  return failures == 0 ? 0 : 1;
}
