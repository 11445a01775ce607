"""The word ranker: which words anchor mentions, where those end, and which corefer.

It follows Dobrovolskii's (2021) word-level model. A cheap score picks each word's likeliest
antecedents among all the words before it, and a small network then scores those few.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.errors import CorefkitError
from corefkit.neural.adapters import add_adapters, merge_adapters
from corefkit.neural.pieces import windows
from corefkit.neural.pretrained import Pretrained
from corefkit.neural.runtime import chosen, products_in, round_weights
from corefkit.neural.training import Network, Tensors, marginal_loss
from corefkit.neural.words.examples import Example, Labels, Script
from corefkit.neural.words.scores import HOPELESS, REACH, SPAN, WordScores

_CANDIDATES = 20
_LINKS_KEPT = 8
_EDGES_KEPT = 4
_DISTANCES = 24
_NARROW = 128
_DROPOUT = 0.3
_PADDING_STEP = 16


class States(NamedTuple):
    """Each has one row a word."""

    vectors: torch.Tensor
    queries: torch.Tensor
    keys: torch.Tensor
    """Of shape (words, attention heads, size). Some already look at a pronoun's antecedent."""
    form: torch.Tensor


def _projection(width: int, size: int) -> nn.Module:
    return nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, size))


class WordRanker(Network):
    def __init__(
        self,
        encoder: Pretrained,
        schemes: int,
        adapted: int,
        rank: int,
        hidden: int,
        overlap: float,
        precision: str,
        attended: int = 4,
    ) -> None:
        """The top `adapted` layers get adapters. `schemes` counts the sets of conventions."""
        super().__init__()
        self.encoder, self.model = encoder, encoder.model
        self.overlap, self.precision = overlap, precision
        parts = [name for name, _ in encoder.layers.named_modules()]
        if "0.attention.self.query" not in parts:
            raise CorefkitError("tuned needs an encoder of BERT's or RoBERTa's kind. Try hybrid.")
        _ = encoder.fingerprint  # It is worked out before the adapters join the weights.
        self.model.requires_grad_(False)
        add_adapters(encoder.layers[-adapted:], rank)
        self.attended = [layer.attention.self for layer in encoder.layers[::-1][:attended]]
        self.heads = self.model.config.num_attention_heads
        width = encoder.width
        self.scheme = nn.Embedding(schemes, hidden)
        self.link_scheme = nn.Embedding(schemes, hidden)
        self.as_mention = _projection(width, hidden)
        self.as_anaphor = _projection(width, hidden)
        self.as_edge = _projection(width, hidden)
        self.mention = nn.Linear(hidden, 2)
        self.edge_queries, self.edge_keys = (nn.Linear(hidden, _NARROW) for _ in range(2))
        self.extent = nn.Parameter(torch.zeros(2, SPAN + 1))
        self.query, self.key = _projection(width, 2 * _NARROW), _projection(width, 2 * _NARROW)
        self.anaphoric = nn.Linear(hidden, 1 + _DISTANCES)
        self.distance = nn.Embedding(2 * _DISTANCES, hidden)
        self.anaphor, self.antecedent = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.pair = nn.Linear(2 * _NARROW + 2 * self.heads * len(self.attended), hidden)
        self.fine = nn.Sequential(
            *(nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(hidden, hidden // 2)),
            *(nn.GELU(), nn.Linear(hidden // 2, 1)),
        )
        for table in (self.scheme, self.link_scheme, self.distance):
            nn.init.normal_(table.weight, std=0.1)

    def parameter_groups(self) -> list[dict]:
        return [{"params": [one for one in self.parameters() if one.requires_grad]}]

    def weights(self) -> Tensors:
        """The adapters and the heads. The encoder's own weights are its publisher's to keep."""
        tuned = ((name, one) for name, one in self.named_parameters() if one.requires_grad)
        return {name: one.detach().to("cpu", copy=True) for name, one in tuned}

    def load_state_dict(self, state: Tensors, **options: bool) -> None:
        super().load_state_dict(self.state_dict() | state, **options)

    def train(self, mode: bool = True) -> Self:
        """The encoder's own dropout stays off: on a CPU it rules out the quick attention kernel."""
        super().train(mode)
        self.model.eval()
        return self

    def for_prediction(self) -> Self:
        """Fold the adapters into the encoder, where they cost nothing, and round its weights."""
        merge_adapters(self.encoder.layers)
        round_weights(self.encoder.layers, chosen(self.precision, self.extent.device))
        return self.eval()

    def loss(self, batch: Sequence[Example], epoch: int = 0) -> torch.Tensor:
        """The segments are scored as one run of words, in which no link crosses between them."""
        with self._products():
            states = self._states([one.script for one in batch])
        joined = Labels.joined([one.labels for one in batch])
        gold = Labels(**{name: self._tensor(values) for name, values in vars(joined).items()})
        lengths = [len(one.script.first) for one in batch]
        opening = self._tensor(np.repeat(np.cumsum([0, *lengths[:-1]]), lengths))

        hidden, mention = self._mentions(states, gold.scheme)
        known = gold.is_mention >= 0
        loss = functional.binary_cross_entropy_with_logits(
            mention[:, 0], gold.is_mention.float(), known.float(), reduction="sum"
        )
        extents = torch.stack([gold.before, gold.after], dim=1)
        rows = ((extents >= 0) & (extents <= SPAN)).all(dim=1).nonzero()[:, 0]
        loss -= self._extents(states, gold.scheme, rows).gather(2, extents[rows, :, None]).sum()

        rows = (gold.asks & ((gold.chain >= 0) | (mention[:, 0] > HOPELESS))).nonzero()[:, 0]
        words, chain = torch.arange(len(opening), device=rows.device), gold.chain[rows, None]
        right = (chain >= 0) & (gold.chain == chain)
        unknown = gold.is_unknown | ((chain >= 0) & (gold.namesake == chain))
        seeking, coarse = self._coarse(states, mention, gold.link_scheme, rows)
        coarse = coarse.masked_fill(unknown | (words < opening[rows, None]), -torch.inf)
        right &= coarse.isfinite()
        # The best right antecedent is always a candidate, or the fine scorer would learn "none".
        best_right = coarse.masked_fill(~right, -torch.inf).argmax(dim=1, keepdim=True)
        favoured = coarse.detach().scatter_add(1, best_right, 1e4 * right.gather(1, best_right))
        offered = favoured.topk(min(_CANDIDATES, len(words))).indices
        fine = coarse.gather(1, offered) + self._fine(states, hidden, seeking, rows, offered)
        reachable = right.any(dim=1) | ~gold.has_antecedent[rows]
        loss += marginal_loss(fine[reachable], right.gather(1, offered)[reachable])
        return loss + 0.5 * marginal_loss(coarse[reachable], right[reachable])

    @torch.no_grad()
    def scores(self, script: Script, scheme: int) -> WordScores:
        """Window by window, with only the states that are still within reach kept in memory."""
        parts: list[WordScores] = []
        kept: States | None = None
        dropped = done = 0
        for states in self._read(script):
            kept = States(*map(torch.cat, zip(kept, states, strict=True))) if kept else states
            seen = dropped + len(kept.form)
            # A mention's end may lie in the next window, so the last words wait for that.
            ready = seen if seen == len(script.form) else max(seen - SPAN, done)
            parts.append(self._scores(kept, scheme, done - dropped, ready - dropped))
            surplus = max(ready - REACH - dropped, 0)
            kept = States(*(values[surplus:] for values in kept))
            dropped, done = dropped + surplus, ready
        return WordScores(*map(np.concatenate, zip(*(parts or [_blank(0)]), strict=True)))

    def _scores(self, states: States, scheme: int, start: int, end: int) -> WordScores:
        schemes = torch.full_like(states.form, scheme)
        hidden, mention = self._mentions(states, schemes)
        rows = start + (mention[start:end, 0] > HOPELESS).nonzero()[:, 0]
        seeking, coarse = self._coarse(states, mention, schemes, rows)
        coarse, offered = coarse.topk(min(_CANDIDATES, len(schemes)))
        fine = coarse + self._fine(states, hidden, seeking, rows, offered)
        links, best = fine.topk(min(_LINKS_KEPT, len(schemes)))
        back = (rows[:, None] - offered.gather(1, best)) * (links > HOPELESS)
        extent_scores, extents = self._extents(states, schemes, rows).topk(_EDGES_KEPT)

        found, at = _blank(end - start), rows.cpu().numpy() - start
        # Rounding hides the last digits, which differ between processors and thread counts.
        found.mention[:] = _rounded(mention[start:end, 0])
        found.back[at, : back.shape[1]] = back.cpu().numpy()
        found.links[at, : back.shape[1]] = _rounded(links)
        found.extents[at] = (extents * (extent_scores > HOPELESS)).cpu().numpy()
        found.extent_scores[at] = _rounded(extent_scores)
        return found

    def _mentions(self, states: States, scheme: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """A hidden layer, and the log-odds of being a mention and of being an antecedent."""
        hidden = functional.gelu(self.as_mention(states.vectors) + self.scheme(scheme))
        return hidden, self.mention(hidden)

    def _extents(self, states: States, scheme: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """(rows, 2, SPAN + 1): the log-probability of each number of words on each side."""
        hidden = functional.gelu(self.as_edge(states.vectors) + self.scheme(scheme))
        queries = self.edge_queries(hidden[rows]).unflatten(1, (2, -1))
        keys = self.edge_keys(hidden).unflatten(1, (2, -1))
        steps = torch.arange(SPAN + 1, device=rows.device)
        places = rows[:, None, None] + torch.stack([-steps, steps])
        inside = places.clamp(0, len(hidden) - 1)
        scores = torch.einsum("rsd,wsd->rsw", queries, keys).gather(2, inside) / 4 + self.extent
        return scores.masked_fill(places != inside, -torch.inf).log_softmax(dim=2)

    def _coarse(
        self, states: States, mention: torch.Tensor, scheme: torch.Tensor, rows: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The anaphors' hidden layer, and the (rows, words) scores of all their antecedents."""
        vectors = states.vectors
        seeking = functional.gelu(self.as_anaphor(vectors[rows]) + self.link_scheme(scheme[rows]))
        back = rows[:, None] - torch.arange(len(vectors), device=rows.device)
        anaphoric = self.anaphoric(seeking)
        scores = self.query(vectors[rows]) @ self.key(vectors).T / 16 + mention[:, 1]
        scores = scores + anaphoric[:, :1] + anaphoric[:, 1:].gather(1, _bucket(back))
        return seeking, scores.masked_fill((back <= 0) | (back > REACH), -torch.inf)

    def _fine(
        self,
        states: States,
        hidden: torch.Tensor,
        seeking: torch.Tensor,
        rows: torch.Tensor,
        offered: torch.Tensor,
    ) -> torch.Tensor:
        """(rows, candidates): what to add to the coarse scores of the antecedents on offer."""
        vectors, queries, keys, form = states
        product = self.query(vectors[rows])[:, None] * self.key(vectors)[offered]
        attention = [
            torch.einsum("rhd,rchd->rch", own[rows], other[offered]).float() / 32
            for own, other in ((queries, keys), (keys, queries))
        ]
        same_word = form[rows, None] == form[offered]
        pair = self.pair(torch.cat([product, *attention], dim=2))
        pair = pair + self.distance(2 * _bucket(rows[:, None] - offered) + same_word)
        pair = pair + self.anaphor(seeking)[:, None] + self.antecedent(hidden)[offered]
        return self.fine(pair)[..., 0]

    def _read(self, script: Script) -> Iterator[States]:
        for ids, own, form in self._windows(script):
            with self._products():
                states = self._encode([ids], [own], form)
            yield states

    def _states(self, scripts: Sequence[Script]) -> States:
        parts = [part for script in scripts for part in self._windows(script)]
        ids, own, forms = zip(*parts, strict=True)
        return self._encode(ids, own, np.concatenate(forms))

    def _windows(self, script: Script) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each window's pieces, where its own words start in it, and those words' forms."""
        size = self.encoder.window
        for window in windows(len(script.ids), size, int(size * self.overlap)):
            own = slice(*np.searchsorted(script.first, [window.own_start, window.own_end]))
            pieces = script.ids[window.start : window.end]
            yield pieces, script.first[own] - window.start, script.form[own]

    def _encode(
        self, ids: Sequence[np.ndarray], own: Sequence[np.ndarray], form: np.ndarray
    ) -> States:
        heard: list[torch.Tensor] = []
        hooks = [
            part.register_forward_hook(lambda _, __, output: heard.append(output))
            for attention in self.attended
            for part in (attention.query, attention.key)
        ]
        try:
            output, offset = self.encoder.read_all(ids, _PADDING_STEP if self.training else 1)
        finally:
            for hook in hooks:
                hook.remove()
        window = np.repeat(np.arange(len(own)), [len(one) for one in own])
        at = self._tensor(window), self._tensor(np.concatenate(own) + offset)
        vectors = output[0][at]
        by_head = [one[at].unflatten(1, (self.heads, -1)) for one in heard]
        nothing = vectors.new_zeros(len(vectors), 0, vectors.shape[1] // self.heads)
        queries, keys = (torch.cat([*by_head[side::2], nothing], dim=1) for side in (0, 1))
        # A few of an encoder's dimensions are many times the others, and would decide alone.
        return States(2 * torch.asinh(vectors.float()), queries, keys, self._tensor(form))

    def _products(self) -> AbstractContextManager[None]:
        return products_in(self.precision, self.extent.device)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.extent.device)


def _bucket(back: torch.Tensor) -> torch.Tensor:
    """Distances on a logarithmic scale, with about a third more in each step."""
    return (3.4 * back.clamp(min=1).log()).long().clamp(max=_DISTANCES - 1)


def _rounded(scores: torch.Tensor) -> np.ndarray:
    return scores.clamp(min=HOPELESS).cpu().numpy().round(1)


def _blank(words: int) -> WordScores:
    return WordScores(
        np.full(words, HOPELESS, np.float16),
        np.zeros((words, _LINKS_KEPT), np.int16),
        np.full((words, _LINKS_KEPT), HOPELESS, np.float16),
        np.zeros((words, 2, _EDGES_KEPT), np.int8),
        np.full((words, 2, _EDGES_KEPT), HOPELESS, np.float16),
    )
