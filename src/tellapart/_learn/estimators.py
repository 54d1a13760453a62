"""The two scikit-learn estimators, thin over `Model`."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.names import plain, unknown_name
from tellapart._base.saved import FilePath
from tellapart._base.text import quoted
from tellapart._base.vectors import as_floats, is_labelled
from tellapart._learn.alphabets import ColumnAlphabet, SequenceAlphabet
from tellapart._learn.counting import batches_of, count_samples, tokens_of
from tellapart._learn.model import Model
from tellapart._learn.rows import check_amounts, matrix_blocks
from tellapart._learn.storage import restore_model, save_model
from tellapart._learn.training import train_on_sequences, untrained, with_rows
from tellapart._learn.verdicts import Verdicts


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    known: Mapping[Any, Any] | None
    classes_: Array
    model_: Model

    def predict(self, X: Any) -> Array:
        """The best source of each sample. A tie goes to the first name in sorted order."""
        blocks = self._blocks(X, None)
        return np.asarray(self.classes_[self.model_.predict(blocks)])

    def decision_function(self, X: Any) -> Floats:
        """Log scores, one column per class; with two classes, the second's lead. They are not confidences."""
        blocks = self._blocks(X, None)
        scores = self.model_.scores(blocks)
        if scores.shape[1] > 2:
            return scores
        scores[np.isinf(scores).all(axis=1)] = 0.0
        return np.asarray(scores[:, 1] - scores[:, 0])

    def decide(self, X: Any, *, executor: Executor | None = None) -> Verdicts:
        """A verdict per sample, or the reason for none, with the runner-up, symbols and held-out error."""
        blocks = self._blocks(X, executor)
        return self.model_.decide(blocks, executor)

    def save(self, path: FilePath) -> None:
        """Write versioned JSON, which `tellapart.load` opens. It holds excerpts of the training data."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _blocks(self, X: Any, executor: Executor | None) -> Iterable[Any]:
        raise NotImplementedError

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_ = model, np.array(model.names)
        return self

    def _stated(self) -> dict[Any, Any]:
        if self.known is not None and not isinstance(self.known, Mapping):
            raise InputError("known must map each name to its distribution.")
        return {plain(name): value for name, value in (self.known or {}).items()}

    def _names(self, labels: Iterable[Any]) -> list[Any]:
        """Every source, sorted, so that nothing depends on the order of training."""
        try:
            names = sorted({*map(plain, set(labels)), *self._stated()})
        except TypeError:
            raise InputError(
                "Unknown label type: the sources' names must be all text or all numbers."
            ) from None
        for name in names:
            if not isinstance(name, str | int) and not (isinstance(name, float) and name.is_integer()):
                raise InputError(f"Unknown label type: {name!r} is continuous, missing, or not a name.")
        return names

    def _sources(self, labels: Sequence[Any], names: Sequence[Any]) -> Ints:
        """The position in `names` of each label."""
        stated = self._stated()
        positions = {name: at for at, name in enumerate(names) if name not in stated}
        try:
            return np.fromiter(map(positions.__getitem__, labels), np.int64, len(labels))
        except KeyError as error:
            (name,) = error.args
            if name in stated:
                raise InputError(
                    f"{quoted(name)} is both known and trained: keep one or the other."
                ) from None
            raise unknown_name("class", name, names) from None


class CountClassifier(_Classifier):
    """Tells sources apart from rows of non-negative counts: dense, sparse or a data frame.

    `rule` is "dirichlet", or "plugin" for the published rule. `smoothing` is "auto", or a number added to
    every count. `known` maps names to distributions over the columns, for sources that need no training.
    Every source is taken to be equally likely, however much training it has.
    """

    def __init__(
        self,
        *,
        rule: str = "dirichlet",
        smoothing: float | str = "auto",
        known: Mapping[Any, Any] | None = None,
    ) -> None:
        self.rule = rule
        self.smoothing = smoothing
        self.known = known

    def fit(
        self, X: Any = None, y: Any = None, sample_weight: Any = None, *, executor: Executor | None = None
    ) -> Self:
        """Add up each source's rows. A weight multiplies its row. With every source known, pass no data."""
        if self.__sklearn_is_fitted__():
            del self.model_  # a failed fit must not leave the old model with the new columns
        if self.known and (X is None or np.shape(X) == (0,)):
            X, y = _no_rows(self._stated()), []
        matrix, labels, weights = self._training(X, y, sample_weight, reset=True)
        names = self._names(labels)
        model = with_rows(self._untrained(names), matrix, self._sources(labels, names), weights, executor)
        if weights is None:  # weights of zero may leave a source out on purpose
            model.require_training()
        return self._adopt(model)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add more rows. The first call fixes the sources: `classes`, or else those in `y`."""
        first = not self.__sklearn_is_fitted__()
        matrix, labels, weights = self._training(X, y, sample_weight, reset=first)
        model = self._untrained(self._names(labels if classes is None else classes)) if first else self.model_
        if classes is not None and tuple(self._names(classes)) != model.names:
            raise InputError(f"classes={classes!r} is not the same as on the first call: {model.names!r}.")
        return self._adopt(with_rows(model, matrix, self._sources(labels, model.names), weights))

    def _training(self, X: Any, y: Any, sample_weight: Any, *, reset: bool) -> tuple[Any, list[Any], Any]:
        matrix = self._matrix(X, reset=reset, ensure_min_samples=0 if self.known else 1)
        labels = _labels(y, matrix.shape[0])
        if sample_weight is None:
            return matrix, labels, None
        weights = as_floats(sample_weight, "sample_weight")
        if weights.shape not in ((), (len(labels),)):
            raise InputError(f"sample_weight must have one number per row, not the shape {weights.shape}.")
        check_amounts(weights, "The sample weights")
        if reset and not weights.any():
            raise InputError("Every sample weight is zero: at least one must be positive.")
        return matrix, labels, np.full(len(labels), weights)

    def _matrix(self, X: Any, **options: Any) -> Any:
        # The values are checked later, block by block, on all cores.
        return validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, **options)

    def _untrained(self, names: Sequence[Any]) -> Model:
        named = hasattr(self, "feature_names_in_")
        columns = self.feature_names_in_.tolist() if named else range(self.n_features_in_)
        return untrained(names, columns, known=self._stated(), rule=self.rule, smoothing=self.smoothing)

    def _blocks(self, X: Any, executor: Executor | None) -> Iterable[Any]:
        check_is_fitted(self)
        return matrix_blocks(self._matrix(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on the checks' Gaussian blobs, which are not counts
        return tags


class SequenceClassifier(_Classifier):
    """Tells sources apart from text, DNA, or lists of symbols.

    `tokens` is "word", "char" or "dna" for strings, and "item" for lists or arrays. A symbol is `ngram` of
    them in a row. The other options are those of `CountClassifier`; a known distribution maps symbols to
    probabilities.
    """

    def __init__(
        self,
        *,
        tokens: str = "word",
        ngram: int = 1,
        rule: str = "dirichlet",
        smoothing: float | str = "auto",
        known: Mapping[Any, Any] | None = None,
    ) -> None:
        self.tokens = tokens
        self.ngram = ngram
        self.rule = rule
        self.smoothing = smoothing
        self.known = known

    def fit(self, X: Any = (), y: Any = (), *, executor: Executor | None = None) -> Self:
        """Count the symbols of each source's samples. With every source known, pass no data."""
        tokens = tokens_of(self.tokens, self.ngram)
        samples = tokens.prepare(_samples(X), learn=True)
        labels = _labels(y, len(samples))
        names = self._names(labels)
        sources = self._sources(labels, names)
        order = np.argsort(sources.astype(np.min_scalar_type(len(names))), kind="stable")
        batches = batches_of(tokens, [samples[at] for at in order.tolist()], sources[order])
        return self._adopt(
            train_on_sequences(
                names,
                tokens,
                batches,
                known=self._stated(),
                rule=self.rule,
                smoothing=self.smoothing,
                executor=executor,
            )
        )

    def _blocks(self, X: Any, executor: Executor | None) -> Iterable[Any]:
        if not self.__sklearn_is_fitted__():  # the check alone takes as long as a short sample
            check_is_fitted(self)
        alphabet = self.model_.alphabet
        assert isinstance(alphabet, SequenceAlphabet)
        samples = alphabet.tokens.prepare(_samples(X), learn=False)
        if not samples:
            raise InputError("The list of samples is empty.")
        batches = batches_of(alphabet.tokens, samples, np.arange(len(samples)))
        return count_samples(alphabet.tokens, batches, alphabet.vocabulary, executor)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def restore_estimator(path: FilePath, document: Mapping[str, Any]) -> CountClassifier | SequenceClassifier:
    """The fitted estimator that a saved model stands for."""
    model = restore_model(path, document)
    alphabet, known = model.alphabet, {}
    for source in np.flatnonzero(model.known):
        column = model.counts[:, [source]].tocoo()
        known[model.names[source]] = {
            alphabet.spell(at): p for at, p in zip(column.row.tolist(), column.data.tolist(), strict=True)
        }
    options: dict[str, Any] = {"rule": model.rule, "smoothing": model.smoothing, "known": known or None}
    if not isinstance(alphabet, ColumnAlphabet):
        return SequenceClassifier(tokens=alphabet.tokens.kind, ngram=alphabet.tokens.ngram, **options)._adopt(
            model
        )
    estimator = CountClassifier(**options)
    estimator.n_features_in_ = len(alphabet.columns)
    if not isinstance(alphabet.columns, range):
        estimator.feature_names_in_ = np.array(alphabet.columns, dtype=object)
    return estimator._adopt(model)


def _samples(X: Any) -> list[Any]:
    if hasattr(X, "columns"):
        if len(X.columns) != 1:
            raise InputError("Give one column of the data frame, with a sample in each row.")
        X = X[X.columns[0]]
    if isinstance(X, str | bytes | Mapping) or not isinstance(X, Iterable):
        raise InputError(f"Give a list of samples, not a {type(X).__name__}: for one sample, write [sample].")
    return X.tolist() if hasattr(X, "tolist") and getattr(X, "ndim", 1) == 1 else list(X)


def _labels(y: Any, samples: int) -> list[Any]:
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    flat = isinstance(y, list | tuple) and not (y and isinstance(y[0], list))
    labels = list(y) if flat else column_or_1d(y, warn=True).tolist()
    if len(labels) != samples:
        raise InputError(f"There are {samples:,} samples but {len(labels):,} labels: give one label to each.")
    return labels


def _no_rows(known: Mapping[Any, Any]) -> Array:
    """A matrix as wide as the known distributions."""
    if any(map(is_labelled, known.values())):
        raise InputError(
            "Distributions given by name need the columns: pass a data frame, even an empty one."
        )
    return np.empty((0, np.size(next(iter(known.values())))))
