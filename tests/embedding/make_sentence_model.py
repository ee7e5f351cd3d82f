"""Writes tests/fixtures/sentence_model, a model with random weights. Needs the onnx package.

A token's vector is its row of WEIGHTS, plus half the mean of those rows over its text. That mean
ignores the attention mask, so any padding changes the result.
"""

import json
import string
from pathlib import Path

import numpy as np

DIRECTORY = Path(__file__).parents[1] / "fixtures" / "sentence_model"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
WORDS = "acute chronic malignant benign heart lung failure disease of and".split()  # noqa: SIM905
LETTERS = string.ascii_lowercase + string.digits
TOKENS = [*SPECIAL, *WORDS, *LETTERS, *(f"##{letter}" for letter in LETTERS)]
WEIGHTS = np.random.RandomState(0).normal(size=(len(TOKENS), 8)).astype(np.float32)


def write_graph():
    from onnx import TensorProto, helper, numpy_helper

    names = ["input_ids", "attention_mask", "token_type_ids"]
    shape = ["texts", "tokens"]
    nodes = [
        helper.make_node("Mul", names[:2], ["kept"]),
        helper.make_node("Add", ["kept", names[2]], ["ids"]),
        helper.make_node("Gather", ["weights", "ids"], ["rows"]),
        helper.make_node("ReduceMean", ["rows"], ["mean"], axes=[1]),
        helper.make_node("Mul", ["mean", "half"], ["context"]),
        helper.make_node("Add", ["rows", "context"], ["last_hidden_state"]),
    ]
    constants = {"weights": WEIGHTS, "half": np.array(0.5, np.float32)}
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name in names],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [*shape, 8])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    (DIRECTORY / "model.onnx").write_bytes(model.SerializeToString())


def write_tokenizer():
    padding = {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    tokenizer = {
        "version": "1.0",
        "padding": {"strategy": {"Fixed": 32}, **padding},
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(TOKENS)},
        },
    }
    (DIRECTORY / "tokenizer.json").write_text(json.dumps(tokenizer) + "\n")


if __name__ == "__main__":
    write_graph()
    write_tokenizer()
