// Infers one op from C: infer_op 'onnx.Concat(axis=0)' 'float32[n,3]' 'float32[2,3]'
#include <dimly/dimly.h>
#include <stdio.h>
#include <stdlib.h>

static void print_and_free(FILE* stream, char* text) {
  fprintf(stream, "%s\n", text != NULL ? text : "out of memory");
  dimly_string_free(text);
}

static void print_result(const dimly_inference* result) {
  for (size_t at = 0; at < dimly_inference_output_count(result); ++at) {
    print_and_free(stdout, dimly_type_to_string(dimly_inference_output(result, at)));
  }
  for (size_t at = 0; dimly_inference_fact(result, at) != NULL; ++at) {
    printf("requires %s\n", dimly_inference_fact(result, at));
  }
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s OP [INPUT...]\n", argv[0]);
    return 2;
  }
  const size_t count = (size_t)argc - 2;
  dimly_type** inputs = (dimly_type**)calloc(count + 1, sizeof(dimly_type*));
  if (inputs == NULL) return 2;

  dimly_error* error = NULL;
  dimly_inference* result = dimly_inference_new();
  dimly_registry* registry = dimly_registry_new(NULL, 0, &error);
  dimly_op* op = error == NULL ? dimly_op_new(registry, argv[1], NULL, 0, &error) : NULL;
  for (size_t at = 0; at < count && error == NULL; ++at) {
    inputs[at] = dimly_type_parse(argv[at + 2], &error);
  }
  const bool ok =
      error == NULL && dimly_op_infer(op, (const dimly_type* const*)inputs, count, result, &error);
  if (ok) {
    print_result(result);
  } else {
    print_and_free(stderr, dimly_error_to_string(error));
  }

  for (size_t at = 0; at < count; ++at) dimly_type_free(inputs[at]);
  free((void*)inputs);
  dimly_error_free(error);
  dimly_op_free(op);
  dimly_registry_free(registry);
  dimly_inference_free(result);
  return ok ? 0 : 1;
}
