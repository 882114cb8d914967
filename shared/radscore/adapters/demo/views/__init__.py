"""Why a pair got its score. A metric takes the view of its nearest base class."""

from collections.abc import Callable
from typing import Any

from radscore.adapters.demo.markup import number, table
from radscore.adapters.demo.views import composites, entities, graphs, judge, labels, vectors, words
from radscore.adapters.demo.views.base import Scored, View
from radscore.scorers.base import Scorer
from radscore.scorers.bertscore import Bertscore
from radscore.scorers.bleu import Bleu
from radscore.scorers.cider import Cider
from radscore.scorers.cxrfescore import Cxrfescore
from radscore.scorers.findings import FindingsF1
from radscore.scorers.green import Green
from radscore.scorers.meteor import Meteor
from radscore.scorers.multilabel import MultilabelScorer
from radscore.scorers.radcliq import Radcliq
from radscore.scorers.radgraph import RadgraphF1
from radscore.scorers.ratescore import Ratescore
from radscore.scorers.rouge import Rouge
from radscore.scorers.sembscore import Sembscore
from radscore.scorers.srrbert import SrrbertF1
from radscore.scorers.temporal import TemporalF1


def _parts(scorer: Scorer, scored: Scored) -> View:
    scores = [(key, number(value)) for key, value in scored.scores.items()]
    return View(table(["Part", "Value"], [*scores, *scored.details.items()]))


_VIEWS: dict[type, Callable[[Any, Scored], View]] = {
    MultilabelScorer: labels.label_table,
    FindingsF1: labels.mentions,
    SrrbertF1: labels.carried_labels,
    RadgraphF1: graphs.entities,
    Bleu: words.bleu,
    Rouge: words.rouge,
    Meteor: words.meteor,
    Cider: words.cider,
    Bertscore: vectors.token_matches,
    Cxrfescore: vectors.fact_matches,
    Ratescore: entities.entity_matches,
    Green: judge.verdict,
    Radcliq: composites.radcliq_terms,
    Sembscore: composites.chexbert_labels,
    TemporalF1: words.temporal,
    Scorer: _parts,
}


def explain(scorer: Scorer, scored: Scored) -> View:
    return next(_VIEWS[kind] for kind in type(scorer).__mro__ if kind in _VIEWS)(scorer, scored)
