"""Puts yes-or-no questions to Flan-T5."""

from pathlib import Path

import numpy as np

from standoff.subjects.embedded.decision_support import OPENING
from standoff.subjects.model_files import converted, download, require_engine
from standoff.text import encodable

REPOSITORY = "google/flan-t5-base"
MAX_TOKENS = 512


def model_folder() -> Path:
    """The model as CTranslate2 loads it, downloaded and converted the first time."""
    require_engine("ctranslate2", "the embedded judge", "Choose another --judge")
    from standoff.subjects.embedded.convert import convert

    return converted(download(REPOSITORY, gguf=False), ".ct2", convert)


class FlanT5:
    """The model and its tokenizer, in memory."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2

        from standoff.subjects.embedded.convert import load_tokenizer

        # One thread, because a local subject runs meanwhile and leaves just one core free.
        self._model = ctranslate2.Translator(str(folder), intra_threads=1)
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        self._yes, self._no = (self._tokenizer.encode(word).ids[0] for word in ("yes", "no"))
        self._opening = len(self._tokenizer.encode(OPENING, add_special_tokens=False))

    def odds(self, questions: tuple[str, ...]) -> list[float]:
        """For each question, the log odds that the answer begins "yes" rather than "no"."""
        answers = self._model.translate_batch(
            [self.tokens(question) for question in questions],
            max_batch_size=8,
            beam_size=1,
            max_decoding_length=1,
            return_logits_vocab=True,
        )
        logits = (np.array(answer.logits[0][0]).ravel() for answer in answers)
        return [float(row[self._yes] - row[self._no]) for row in logits]

    def tokens(self, question: str) -> list[str]:
        """A question that is too long loses its earliest words, since conclusions come last."""
        ids = self._tokenizer.encode(encodable(question)).ids
        tokens = [self._tokenizer.id_to_token(number) for number in ids]
        excess = max(0, len(tokens) - MAX_TOKENS)
        return tokens[: self._opening] + tokens[self._opening + excess :]
