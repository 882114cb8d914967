"""The words that two reports share, as each text metric splits and counts them."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from rapidfuzz.distance import LCSseq

from radscore.adapters.demo.markup import (
    JOINED,
    UNMATCHED,
    Kind,
    legend,
    mark,
    number,
    paragraph,
    passage,
    side_by_side,
    table,
)
from radscore.adapters.demo.views.base import Scored, View
from radscore.annotators.treebank import LowerCaseWords
from radscore.scorers.bleu import MAX_ORDER, Bleu, brevity_penalty
from radscore.scorers.cider import Cider
from radscore.scorers.meteor import Aligner, Meteor
from radscore.scorers.ngrams import Numbered, ngram_counts, shared_ngrams
from radscore.scorers.rouge import KINDS, Rouge
from radscore.scorers.temporal import TemporalF1, change_words

Words = Sequence[str]
Links = dict[tuple[int, int], Kind]  # by a word's place in the reference and its partner's in the prediction

_HEAVIEST_SHOWN = 10
_PHRASES: dict[Kind, str] = {"match": "in a shared phrase", "partial": "a shared word"}


def bleu(scorer: Bleu, scored: Scored) -> View:
    reference, prediction = scorer.words(scored.texts, scored.annotate)
    words = Numbered.of([prediction, reference])
    counts = zip(
        shared_ngrams(words, np.ones(1, int), MAX_ORDER)[0],
        ngram_counts(words.lengths, MAX_ORDER)[0],
        strict=True,
    )
    summary = paragraph(
        "BLEU-n is the geometric mean of the shares of the prediction's runs of 1 to n tokens that the "
        f"reference has. It is multiplied by {number(float(brevity_penalty(*words.lengths)))} for brevity: "
        f"the prediction has {len(prediction)} tokens and the reference {len(reference)}."
    )
    rows = [[order, *pair] for order, pair in enumerate(counts, start=1)]
    marked = _marked(reference, prediction, _phrases(reference, prediction, {}), _PHRASES)
    return View(summary + marked + table(["Tokens in a run", "Shared", "In the prediction"], rows))


def rouge(scorer: Rouge, scored: Scored) -> View:
    reference, prediction = scorer.words(scored.texts, scored.annotate)
    numbers = np.split(Numbered.of([reference, prediction]).words, [len(reference)])
    in_order: Links = {
        (block.a + step, block.b + step): "match"
        for block in LCSseq.editops(*(side.tolist() for side in numbers)).as_matching_blocks()
        for step in range(block.size)
    }
    summary = paragraph(
        f"The longest common subsequence has {len(in_order)} of the reference's {len(reference)} words and "
        f"of the prediction's {len(prediction)}. ROUGE-L counts those; ROUGE-1 counts every shared word."
    )
    meanings: dict[Kind, str] = {"match": "shared, in order", "partial": "shared, out of order"}
    shared: Links = dict.fromkeys(_phrases(reference, prediction, in_order), "partial")
    marked = _marked(reference, prediction, shared | in_order, meanings)
    rows = [
        [
            f"ROUGE-{kind.upper()}",
            *(number(scored.scores[f"rouge_{kind}_{m}"]) for m in ("precision", "recall")),
        ]
        for kind in KINDS
    ]
    return View(summary + marked + table(["Score", "Precision", "Recall"], rows))


def meteor(scorer: Meteor, scored: Scored) -> View:
    reference, prediction = scored.annotate(LowerCaseWords(), scored.texts)
    aligner = Aligner()
    links: Links = {
        (theirs, ours): "match" if reference[theirs] == prediction[ours] else "partial"
        for ours, theirs in sorted(aligner.partners(prediction, reference).items())
    }
    matches, chunks = aligner.matches_and_chunks(prediction, reference)
    summary = paragraph(
        f"Matched: {matches} of the reference's {len(reference)} tokens and of the prediction's "
        f"{len(prediction)}. Unbroken runs of matches: {chunks}. More runs mean a larger penalty."
    )
    marked = _marked(reference, prediction, links, {"match": "same word", "partial": "stem or synonym"})
    inexact = [[reference[a], prediction[b]] for (a, b), kind in links.items() if kind == "partial"]
    return View(summary + marked + table(["In the reference", "Taken for the same"], inexact))


def cider(scorer: Cider, scored: Scored) -> View:
    reference, prediction = (text.split() for text in scored.texts)
    frequencies = scorer.frequencies()
    weights = {
        ngram: frequencies.weight_of(ngram)
        for order in range(1, len(frequencies.by_order) + 1)
        for ngram in set(_ngrams(reference, order)).intersection(_ngrams(prediction, order))
    }
    heaviest = sorted(weights, key=lambda ngram: (-weights[ngram], len(ngram), ngram))[:_HEAVIEST_SHOWN]
    summary = paragraph(
        f"Each shared run of 1 to 4 words weighs log({frequencies.studies:,} / the number of the corpus's "
        "reports that have it), so stock phrases earn little. A difference in length lowers the score: the "
        f"prediction has {len(prediction)} words and the reference {len(reference)}."
    )
    marked = _marked(reference, prediction, _phrases(reference, prediction, {}), _PHRASES)
    rows = [[" ".join(ngram), number(weights[ngram])] for ngram in heaviest]
    return View(summary + marked + table(["Heaviest shared runs", "Weight"], rows))


def temporal(scorer: TemporalF1, scored: Scored) -> View:
    found = [change_words(text) for text in scored.texts]
    passages = [
        passage(_marked_changes(word, found[1 - side], UNMATCHED[side]) for word in text.split())
        for side, text in enumerate(scored.texts)
    ]
    summary = paragraph(
        f"Change words: {len(found[0])} in the reference, {len(found[1])} in the prediction, "
        f"{len(found[0] & found[1])} shared. Each counts once, and none on either side scores 1."
    )
    meanings: dict[Kind, str] = {
        "match": "shared",
        "missed": "only in the reference",
        "invented": "only in the prediction",
    }
    headline = {"Temporal-F1": "temporal_f1", "Precision": "temporal_precision", "Recall": "temporal_recall"}
    return View(summary + legend(meanings) + side_by_side(passages), headline)


def _marked_changes(word: str, theirs: frozenset[str], unmatched: Kind) -> Markup:
    """Part by part, since "stable/improved" holds two change words."""
    return JOINED(
        mark(part, "match" if own <= theirs else unmatched) if (own := change_words(part)) else part
        for part in re.split(r"([\W_]+)", word)
    )


def _ngrams(words: Words, order: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(order)), strict=False))


def _phrases(reference: Words, prediction: Words, given: Links) -> Links:
    """Link the other equal words, longer runs first. Each has one partner, as when counts are clipped."""
    links = dict(given)
    free_theirs = set(range(len(reference))) - {theirs for theirs, _ in links}
    free_ours = set(range(len(prediction))) - {ours for _, ours in links}

    def free_run(theirs: int, ours: int) -> list[tuple[int, int]]:
        run = []
        while theirs in free_theirs and ours in free_ours and reference[theirs] == prediction[ours]:
            run.append((theirs, ours))
            theirs, ours = theirs + 1, ours + 1
        return run

    for order in range(MAX_ORDER, 0, -1):
        starts: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        for start, ngram in enumerate(_ngrams(reference, order)):
            starts[ngram].append(start)
        for start, ngram in enumerate(_ngrams(prediction, order)):
            while starts[ngram] and free_ours.issuperset(range(start, start + order)):
                if len(run := free_run(starts[ngram].popleft(), start)) >= order:
                    links.update(dict.fromkeys(run, "match" if len(run) > 1 else "partial"))
                    free_theirs.difference_update(theirs for theirs, _ in run)
                    free_ours.difference_update(ours for _, ours in run)
    return links


def _marked(reference: Words, prediction: Words, links: Links, meanings: Mapping[Kind, str]) -> Markup:
    passages = []
    for side, words in enumerate((reference, prediction)):
        kinds = {places[side]: kind for places, kind in links.items()}
        passages.append(passage(mark(word, kinds.get(at, UNMATCHED[side])) for at, word in enumerate(words)))
    unmatched: dict[Kind, str] = {
        "missed": "left over in the reference",
        "invented": "left over in the prediction",
    }
    return legend({**meanings, **unmatched}) + side_by_side(passages)
