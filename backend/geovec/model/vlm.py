"""GeoVec-VLM (paper Eq. 1): perceive a scene once, then read, reason and speak for each question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from geovec.model.backbones import AttentionCache, Backbone
from geovec.model.config import ModelConfig
from geovec.model.decoders import StructuredDecoders
from geovec.model.fusion import Fusion
from geovec.model.inputs import Point, Question, SceneInput
from geovec.model.object_states import ObjectStates
from geovec.model.passes import SceneState, TextState, run_questions, run_scene
from geovec.model.projector import Projector
from geovec.model.readers import Readings, RelationReaders
from geovec.model.reasoning import Reasoner, SpatialStates
from geovec.model.scene_encoder import GeometryEncoder
from geovec.model.tokenizer import GeometryTokens

MAX_ANSWER_TOKENS = 5


@dataclass(frozen=True)
class Perceived:
    """All that is kept of a scene between its questions."""

    state: SceneState
    footprints: Tensor
    objects: Tensor  # O of the lettered parcels
    tokens: GeometryTokens  # of the lettered parcels, as are the three below
    encoded: Tensor
    own: Tensor
    pair: Tensor


@dataclass(frozen=True)
class Utterance:
    text: str
    probability: float


class GeoVecVLM(nn.Module):
    def __init__(self, config: ModelConfig, backbone: Backbone) -> None:
        super().__init__()
        self.config, self.backbone = config, backbone
        self.encoder = GeometryEncoder(config.encoder)
        self.readers = RelationReaders(config.encoder.width)
        embedding_size = float(backbone.embed(torch.tensor(backbone.prompter.letter_ids)).std())
        self.projector = Projector(config.encoder.width, backbone.width, embedding_size)
        self.objects = ObjectStates(backbone.width, config.width, config.heads)
        self.reasoner = Reasoner(backbone.width, config)
        self.fusion = Fusion(config, backbone.spellings())
        self.decoders = StructuredDecoders(config.width, config.heads)

    @property
    def device(self) -> torch.device:
        return self.fusion.gates.device

    def perceive(self, scene: SceneInput) -> Perceived:
        tokens, owner = scene.tokens, scene.tokens.element_owner
        encoded = self.encoder(tokens)
        letter_ids = torch.tensor(self.backbone.prompter.letter_ids[: scene.lettered], device=self.device)
        geometry = self.projector.geometry(encoded.flatten(0, 1), owner, self.backbone.embed(letter_ids))
        point = self.projector.point(self._points([scene.point] if scene.point else []))
        state = run_scene(self.backbone, self.config, scene.vision, geometry, owner, point)

        lettered = tokens.take(0, scene.lettered)
        encoded = encoded[: len(lettered.owner)]
        own = self.readers.read_parcels(lettered, encoded)
        objects = self.form_objects(state, scene.footprints, scene.lettered)
        pair = self.readers.read_pairs(lettered, encoded, own)
        return Perceived(state, scene.footprints, objects, lettered, encoded, own, pair)

    def form_objects(self, state: SceneState, footprints: Tensor, lettered: int) -> Tensor:
        letters = self.reasoner.letters[:lettered]
        return self.objects(state.geometry, state.owner, state.visual, footprints, letters)[:lettered]

    def read(self, scene: Perceived, questions: Sequence[Question]) -> tuple[TextState, Readings | None]:
        points = self._points([question.point for question in questions])
        text = run_questions(self.backbone, self.config, scene.state, questions, self.projector.point(points))
        if not self.config.encoder_skip:
            return text, None
        own, pair = (part.expand(len(points), *part.shape) for part in (scene.own, scene.pair))
        return text, Readings(own, pair, self.readers.read_points(points, scene.tokens, scene.encoded))

    def speak(self, text: TextState, spatial: SpatialStates) -> Tensor:
        """Logits over the whole vocabulary: for each question in turn, a row for each answer token and one more."""
        states, cache, layers = text.waiting, AttentionCache(text.key_values), self.config.reasoning_layers
        for layer in range(layers[0], self.backbone.depth):
            if layer in layers:
                step = layers.index(layer)
                memory, usable = spatial.memory(step)[text.question], spatial.usable[text.question]
                states = self.fusion(step, states, memory, usable, spatial.about)
            states = self.backbone.layer(layer, states, text.allowed, text.rotary, cache)
        return self.backbone.logits(states[text.predicting])

    def forward(self, scene: Perceived, questions: Sequence[Question]) -> Tensor:
        text, readings = self.read(scene, questions)
        return self.speak(text, self.reasoner(scene.state, scene.objects, text, readings))

    @torch.no_grad()
    def generate(self, scene: Perceived, questions: Sequence[Question]) -> list[Utterance]:
        """Greedy decoding. Answers are a word long, so reading a question again costs less code than caching it."""
        prompter, asked = self.backbone.prompter, list(questions)
        probabilities = [1.0] * len(asked)
        for step in range(MAX_ANSWER_TOKENS):
            going = [index for index, question in enumerate(asked) if prompter.end not in question.answer]
            if not going:
                break
            best = self(scene, [asked[index] for index in going])[step :: step + 1].softmax(-1).max(-1)
            for index, token, probability in zip(going, best.indices.tolist(), best.values.tolist(), strict=True):
                asked[index] = replace(asked[index], answer=(*asked[index].answer, token))
                probabilities[index] *= probability
        return [Utterance(prompter.decode(list(q.answer)), p) for q, p in zip(asked, probabilities, strict=True)]

    def _points(self, points: Sequence[Point | None]) -> Tensor:
        return torch.tensor([point or (0.0, 0.0) for point in points], device=self.device).view(-1, 2)
