"""Runs a transformers sequence classifier. Only workers import this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers

MOST_TOKENS = 8192  # for a model that states no length
BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}
CHARS_FOR_A_TOKEN = 20  # more are not even tokenized
SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# A model's configuration could name kernels, which are code from the Hub.
NO_KERNELS: dict[str, Any] = {"use_kernels": False, "attn_implementation": None, "experts_implementation": None}


class Transformer:
    def __init__(self, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # An index of .safetensors files can still name a pickle.
        with patch("torch.load", side_effect=ValueError("pickled weights are never loaded")):
            model, loaded = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, dtype=torch.float32, **SAFELY, **NO_KERNELS
            )
        if loaded["missing_keys"]:  # they would be filled with random numbers
            raise ValueError(f"it is no sequence classifier, since it has no weights for {min(loaded['missing_keys'])}")
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model, config = model.to(self.device).eval(), model.config
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **SAFELY)
        if len(self._tokenizer) <= len(self._tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer")
        self.labels = [str(config.id2label[number]) for number in range(config.num_labels)]
        positions = getattr(config, "max_position_embeddings", MOST_TOKENS)
        stated = self._tokenizer.model_max_length
        self._length = min(MOST_TOKENS, stated if stated <= positions else positions - 2)  # RoBERTa keeps two
        self._can_pad = None not in (self._tokenizer.pad_token, config.pad_token_id)
        self.probabilities(["A first text, so that a model that cannot run fails now."])

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """A regression's outputs stay as they are. Texts of like length share a batch, so that little is padded."""
        cut = [text[: self._length * CHARS_FOR_A_TOKEN] or "." for text in texts]
        tokens = self._tokenizer(cut, truncation=True, max_length=self._length)["input_ids"]
        waiting = sorted(range(len(texts)), key=lambda at: -len(tokens[at]))
        found = np.zeros((len(texts), len(self.labels)))
        while waiting:
            count = max(1, self._can_pad * BATCH_TOKENS[self.device] // max(1, len(tokens[waiting[0]])))
            batch, waiting = waiting[:count], waiting[count:]
            given = {"input_ids": [tokens[at] for at in batch]}
            padded = self._tokenizer.pad(given, padding=self._can_pad, return_tensors="pt").to(self.device)
            with torch.inference_mode():
                found[batch] = self._from_logits(self._model(**padded).logits.double()).cpu().numpy()
        return found

    def _from_logits(self, logits: torch.Tensor) -> torch.Tensor:
        problem = self._model.config.problem_type
        if problem == "multi_label_classification":
            return logits.sigmoid()
        return logits if problem == "regression" or len(self.labels) == 1 else logits.softmax(-1)
