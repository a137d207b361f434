"""A classifier as a stage, on a small sentence model that is loaded by name from the Hugging Face Hub.

pip install onnxruntime tokenizers
ccrawl-assets markdown export --stage examples.topic_classifier:Topics
"""

import numpy as np
import onnxruntime
import pyarrow as pa
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation

from ccrawl_assets import Document

MODEL = "Xenova/all-MiniLM-L6-v2"  # English; the first run downloads its 90 MB
MAX_TOKENS = 256
TOPICS = {
    "science": "An explanation of physics, chemistry, biology or mathematics.",
    "software": "Documentation or a discussion about programming and software.",
    "news": "A news report about politics, business or local events.",
    "cooking": "A recipe, with its ingredients and how to cook the dish.",
    "shopping": "A product for sale, with its price and delivery.",
    "gambling": "Online casino bonuses, slots, poker and sports betting.",
}
UNWANTED = {"gambling"}
MIN_SCORE = 0.2  # below this similarity the nearest topic means nothing


class Topics:
    """Gives each document the nearest of six topics by all-MiniLM-L6-v2, and drops gambling."""

    name, version = "topics", "1"

    def __init__(self) -> None:
        self.columns = {"topic": pa.string(), "topic_score": pa.float32()}
        tokenizer = Tokenizer.from_pretrained(MODEL)
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=MAX_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # each core has a worker of its own
        onnxruntime.disable_telemetry_events()
        self._model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), settings)
        self._topics = self._embed(list(TOPICS.values()))

    def apply(self, documents: list[Document]) -> None:
        # The model reads only the start, so the rest need not be tokenized.
        scores = self._embed([document.markdown[: 16 * MAX_TOKENS] for document in documents]) @ self._topics.T
        for document, row in zip(documents, scores, strict=True):
            topic = list(TOPICS)[row.argmax()] if row.max() >= MIN_SCORE else "other"
            document.columns |= {"topic": topic, "topic_score": row.max()}
            if topic in UNWANTED:
                document.drop(topic)

    def _embed(self, texts: list[str]) -> np.ndarray:
        encoded = self._tokenizer.encode_batch(texts)
        ids, mask = np.array([text.ids for text in encoded]), np.array([text.attention_mask for text in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self._model.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)
