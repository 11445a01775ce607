"""The word ranker: which words anchor mentions, where those end, and which corefer.

It follows Dobrovolskii's (2021) word-level model. A cheap score picks each word's likeliest
antecedents among all the words before it, and a small network then scores those few. This is
the network as it is trained. `scorer.py` runs it afterwards.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.encoder.pieces import windows
from corefkit.neural.adapters import add_adapters
from corefkit.neural.pretrained import Pretrained
from corefkit.neural.runtime import products_in
from corefkit.neural.training import Network, Tensors, marginal_loss
from corefkit.neural.words.examples import Example, Labels, Script
from corefkit.neural.words.scores import (
    ATTENDED,
    CANDIDATES,
    DISTANCES,
    HOPELESS,
    REACH,
    SPAN,
    distance_buckets,
)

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
    ) -> None:
        """The top `adapted` layers get adapters. `schemes` counts the sets of conventions."""
        super().__init__()
        self.encoder, self.model = encoder, encoder.model
        self.overlap, self.precision = overlap, precision
        self.model.requires_grad_(False)
        add_adapters(encoder.layers[-adapted:], rank)
        self.attended = [layer.attention.self for layer in encoder.layers[-ATTENDED:]]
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
        self.anaphoric = nn.Linear(hidden, 1 + DISTANCES)
        self.distance = nn.Embedding(2 * DISTANCES, hidden)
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

    def loss(self, batch: Sequence[Example], epoch: int = 0) -> torch.Tensor:
        """The segments are scored as one run of words, in which no link crosses between them."""
        with products_in(self.precision, self.extent.device):
            states = self._states([one.script for one in batch])
        joined = Labels.joined([one.labels for one in batch])
        # Its arrays are tensors here.
        gold: Any = Labels(**{name: self._tensor(values) for name, values in vars(joined).items()})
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
        offered = favoured.topk(min(CANDIDATES, len(words))).indices
        fine = coarse.gather(1, offered) + self._fine(states, hidden, seeking, rows, offered)
        reachable = right.any(dim=1) | ~gold.has_antecedent[rows]
        loss += marginal_loss(fine[reachable], right.gather(1, offered)[reachable])
        return loss + 0.5 * marginal_loss(coarse[reachable], right[reachable])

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
        scores = scores + anaphoric[:, :1] + anaphoric[:, 1:].gather(1, self._bucket(back))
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
        pair = pair + self.distance(2 * self._bucket(rows[:, None] - offered) + same_word)
        pair = pair + self.anaphor(seeking)[:, None] + self.antecedent(hidden)[offered]
        return self.fine(pair)[..., 0]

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

    def _bucket(self, back: torch.Tensor) -> torch.Tensor:
        return self._tensor(distance_buckets())[back.clamp(0, REACH)]

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.extent.device)
