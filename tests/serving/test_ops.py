"""The operations that an export may hold. The stock TF Serving 2.20 must be able to run each of them.

Before adding one, check that TensorFlow 2.20 or tensorflow-text 2.20 has it, with the attributes that we set,
and that it has a CPU kernel which needs neither XLA nor ICU's data files.
"""

from pathlib import Path

from tensorflow.core.protobuf import saved_model_pb2

from tests.model.graphs import nodes_in
from tests.models import random_model
from tfnmt.config.search import SearchConfig
from tfnmt.formats.entries import Record
from tfnmt.inference.graph_translator import GraphTranslator
from tfnmt.inference.signatures import signatures
from tfnmt.memory.building import build_memory
from tfnmt.runs.checkpoints import load_vocabulary
from tfnmt.runs.folder import Run

ALLOWED = """
    Abs Add AddN AddV2 Any ArgMax AsString AssignVariableOp BatchMatMulV2 BitwiseAnd BitwiseXor BroadcastTo Cast
    ConcatV2 Const Cumsum DecodeRaw DenseBincount DisableCopyOnRead DivNoNan EditDistance Equal Exp ExpandDims Fill
    FloorDiv FloorMod GatherNd GatherV2 Greater GreaterEqual HashTableV2 Identity If InvertPermutation IsFinite Less
    LessEqual Log Log1p LogSoftmax LogicalAnd LogicalNot LogicalOr LookupTableFindV2 LookupTableImportV2 LowerBound
    MatMul Max Maximum Mean MergeV2Checkpoints Minimum Mul Neg NoOp NormalizeUTF8 NotEqual OneHot OnesLike Pack Pad
    PadV2 PartitionedCall Placeholder Pow Prod RaggedGather RaggedRange RaggedTensorToSparse RaggedTensorToTensor Range
    ReadVariableOp RealDiv ReduceJoin Relu Reshape ResourceGather RestoreV2 Roll Rsqrt SaveV2 ScatterNd Select SelectV2
    SentencepieceDetokenizeOp SentencepieceIdToStringOp SentencepieceOp SentencepieceTokenizeOp Shape ShardedFilename
    Sigmoid Size Softmax Split SplitV Square Squeeze StatefulPartitionedCall StatelessIf StatelessWhile
    StaticRegexFullMatch StaticRegexReplace StopGradient StridedSlice StringJoin StringLength StringLower StringSplit
    StringSplitV2 StringStrip StringToHashBucketFast StringToNumber StringUpper Sub Substr Sum Tanh TensorListConcatV2
    TensorListFromTensor TensorListGetItem TensorListReserve TensorListSetItem TensorListStack TensorScatterMax
    TensorScatterUpdate Tile TopKV2 Transpose UnicodeDecode UnicodeTranscode Unique UniqueV2 Unpack UnsortedSegmentJoin
    UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentSum UpperBound VarHandleOp Where While ZerosLike
"""
# Between them, these have the parts that the default model lacks.
UNUSUAL_MODELS = [
    {"cell": "gru", "attention": "additive", "window": "predictive", "query": "previous", "self_attention": True},
    {"cell": "rnn", "window": "monotonic", "bidirectional": False, "reverse_source": True}
    | {"coverage": True, "fertility": True, "position_features": True},
]


def check(graph):
    nodes = nodes_in(graph)
    assert {node.op for node in nodes} - set(ALLOWED.split()) == set()
    assert not any(node.attr["_XlaMustCompile"].b for node in nodes)
    # Only these forms are compiled into ICU. NFKC is the op's default, which saving leaves out.
    assert {node.attr["normalization_form"].s for node in nodes if node.op == "NormalizeUTF8"} <= {b"NFC", b"NFD"}


def test_a_default_export(trained):
    saved = saved_model_pb2.SavedModel.FromString((trained / "saved_models/demo/1/saved_model.pb").read_bytes())
    check(saved.meta_graphs[0].graph_def)


def test_an_ensemble_of_unusual_models_with_a_glossary_and_a_memory(trained):
    vocabulary = load_vocabulary(Run(trained / "runs/demo"))
    models = [random_model(vocabulary_size=len(vocabulary), **options) for options in UNUSUAL_MODELS]
    memory = build_memory([Record("Open", "打开", "", None, Path("memory.tsv"))])
    search = SearchConfig(coverage_penalty=0.1)
    translator = GraphTranslator(models, vocabulary, search, {"cat": "猫"}, memory)
    check(signatures(translator, ("en", "zh"))["serving_default"].get_concrete_function().graph.as_graph_def())
