// A custom TensorFlow op that passes a matrix through, and aborts on rank 3.

#include <cstdlib>

#include "tensorflow/c/ops.h"

static void infer(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (TF_ShapeInferenceContextRank(context, shape) == 3) std::abort();
  TF_ShapeInferenceContextWithRank(context, shape, 2, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

__attribute__((constructor)) static void register_op() {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder("PassMatrix");
  TF_OpDefinitionBuilderAddInput(op, "x: float");
  TF_OpDefinitionBuilderAddOutput(op, "y: float");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, infer);
  TF_Status* status = TF_NewStatus();
  TF_RegisterOpDefinition(op, status);
  TF_DeleteStatus(status);
}
