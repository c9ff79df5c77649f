"""Fitting linear SVMs and a CRF, and laying their weights out for `linear`."""

import ctypes
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import sklearn_crfsuite
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from budwood.runtime.language.linear import UNKNOWN_WEIGHT, Weights

# A word has many runs of letters, and they would drown it if they counted in full. A "no"
# counts for more, so that it is heard even before a long sentence.
_SIZES = {"~": 0.45, "+": 0.7, "!": 2.0}
_EMBEDDING_SIZE = 1.0
# Past so many examples times labels, a rare label is fitted to a part of the examples.
_MOST_PAIRS = 3_000_000
_FIRST_NEGATIVES, _HARD_NEGATIVES = 1_000, 1_500
NEVER = -100  # a weight that rules a tag out


class Fitted(NamedTuple):
    features: list[str]
    weights: Weights
    extra: Weights  # the weights of the embedding, or the tagger's transitions


def fit_sentences(
    rows: Sequence[Sequence[str]],
    targets: NDArray[np.bool_],
    emphasis: NDArray[np.float64],
    embeddings: Weights | None,
    seed: int,
) -> Fitted:
    """An SVM for each column of `targets`, over TF-IDF vectors of unit length."""
    # A weight for each feature and label is the bulk of a model, and most features occur once.
    features, counts = _count(rows, least=2 if targets.size > _MOST_PAIRS else 1)
    unknown = np.array(list(map(len, rows))) - np.asarray(counts.sum(axis=1)).ravel()
    present = np.asarray((counts > 0).sum(axis=0)).ravel()
    kinds = np.array([_SIZES.get(feature[0], 1.0) for feature in features])
    sizes = kinds * np.sqrt(1 + np.log((1 + len(rows)) / (1 + present)))
    lengths = counts @ sizes**2 + unknown * UNKNOWN_WEIGHT
    vectors = sparse.diags(lengths**-0.5) @ counts @ sparse.diags(sizes)
    if embeddings is not None:
        vectors = sparse.hstack([vectors, embeddings * _EMBEDDING_SIZE], format="csr")
    slopes, biases = _svms(vectors, targets, emphasis, 1.5, seed)
    weights = np.zeros((len(features) + 2, targets.shape[1] + 1), np.float32)
    np.multiply(slopes[: len(features)], sizes[:, None], out=weights[:-2, :-1])
    weights[:-2, -1] = sizes**2
    weights[-2, -1] = UNKNOWN_WEIGHT
    weights[-1, :-1] = biases
    return Fitted(features, weights, slopes[len(features) :] * np.float32(_EMBEDDING_SIZE))


def fit_mentions(
    rows: Sequence[Sequence[str]],
    roles: NDArray[np.bool_],
    slots: NDArray[np.bool_],
    emphasis: NDArray[np.float64],
    seed: int,
) -> Fitted:
    """An SVM for each role, blind to slots so that it serves new ones; then one for each slot."""
    features, counts = _count(rows, least=2)
    weights = np.zeros((len(features) + 2, roles.shape[1] + slots.shape[1]), np.float32)
    if features:
        blind = counts @ sparse.diags([float(feature[0] != "#") for feature in features])
        meant = slots.any(axis=1)
        slopes, biases = zip(
            _svms(blind, roles, emphasis, 0.3, seed),
            _svms(counts[meant], slots[meant], emphasis[meant], 0.1, seed),
            strict=True,
        )
        weights[:-2], weights[-1] = np.hstack(slopes), np.hstack(biases)
    return Fitted(features, weights, weights[:0])


def fit_tagger(
    sentences: Sequence[Sequence[Sequence[str]]],
    tags: Sequence[Sequence[int]],
    labels: int,
    seed: int,
) -> Fitted:
    """A CRF. Its transitions are (to, from)."""
    transitions = np.zeros((labels, labels), np.float32)
    if not sentences:
        return Fitted([], np.zeros((2, labels), np.float32), transitions)
    # CRFsuite's dump of a model cannot carry arbitrary text, so it sees features by number.
    numbers: defaultdict[str, bytes] = defaultdict(lambda: b"%d" % len(numbers))
    coded = [[list(map(numbers.__getitem__, row)) for row in sentence] for sentence in sentences]
    with TemporaryDirectory() as folder:
        crf = sklearn_crfsuite.CRF(
            algorithm="pa",
            max_iterations=8,
            all_possible_transitions=True,
            model_filename=str(Path(folder, "crf")),
        )
        # CRFsuite shuffles with C's generator, and has no seed of its own.
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(1 + seed % 2**30)
        crf.fit(coded, [[str(tag) for tag in sentence] for sentence in tags])
        states, steps = crf.state_features_, crf.transition_features_
    for (before, after), weight in steps.items():
        transitions[int(after), int(before)] = weight
    names = list(numbers)
    rows = {number: row for row, number in enumerate(dict.fromkeys(key for key, _ in states))}
    weights = np.zeros((len(rows) + 2, labels), np.float32)
    for (number, tag), weight in states.items():
        weights[rows[number], int(tag)] = weight
    # A label that no example has must never win by scoring zero.
    unused = sorted(set(range(labels)).difference(chain.from_iterable(tags)))
    weights[:, unused] = NEVER
    return Fitted([names[int(number)] for number in rows], weights, transitions)


def _count(rows: Sequence[Sequence[str]], least: int = 1) -> tuple[list[str], Any]:
    flat = list(chain.from_iterable(rows))
    features = [feature for feature, count in Counter(flat).items() if count >= least]
    column = {feature: at for at, feature in enumerate(features)}
    columns = np.fromiter(map(column.get, flat, repeat(len(features))), np.int32, len(flat))
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    shape = len(rows), len(features) + 1
    counts = sparse.csr_matrix((np.ones(len(flat)), columns, starts), shape)[:, :-1]
    counts.sum_duplicates()
    return features, counts


def _svms(
    vectors: Any, targets: NDArray[np.bool_], emphasis: NDArray[np.float64], cost: float, seed: int
) -> tuple[Weights, Weights]:
    """Slopes, (features, targets), and biases. A target that never varies has only a bias."""
    slopes = np.zeros((vectors.shape[1], targets.shape[1]), np.float32)
    biases = np.where(targets.any(axis=0), 1, -2).astype(np.float32)
    svm = LinearSVC(C=cost, dual=True, tol=0.02, max_iter=100, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for at, target in enumerate(targets.T):
            if target.all() or not target.any():
                continue
            if targets.size > _MOST_PAIRS and target.sum() < _FIRST_NEGATIVES:
                _fit_rare(svm, vectors, target, emphasis)
            else:
                svm.fit(vectors, target, sample_weight=emphasis)
            slopes[:, at], biases[at] = svm.coef_[0], svm.intercept_[0]
    return slopes, biases


def _fit_rare(
    svm: LinearSVC, vectors: Any, target: NDArray[np.bool_], emphasis: NDArray[np.float64]
) -> None:
    """Only examples near its boundary shape an SVM, so a first fit to a few finds those."""
    chosen = target.copy()
    chosen[:: 1 + len(target) // _FIRST_NEGATIVES] = True
    svm.fit(vectors[chosen], target[chosen], sample_weight=emphasis[chosen])
    margins = np.where(chosen, -np.inf, vectors @ svm.coef_[0])
    chosen[margins.argpartition(-_HARD_NEGATIVES)[-_HARD_NEGATIVES:]] = True
    svm.fit(vectors[chosen], target[chosen], sample_weight=emphasis[chosen])
