"""GeoVec-VLM (paper Eq. 1): perceive a scene once, then read, reason and speak for each question."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from geovec.model.backbone.adapters import AttentionCache, Backbone
from geovec.model.backbone.prefill import SceneState, TextState, run_questions, run_scene
from geovec.model.backbone.projector import ElementTokens, GeometryInput, Projector
from geovec.model.calibration import Calibration
from geovec.model.config import ModelConfig
from geovec.model.encoder.marker_detector import PictureReader
from geovec.model.encoder.scene_encoder import GeometryEncoder
from geovec.model.encoder.tokenizer import GeometryTokens
from geovec.model.inputs import Point, Question, SceneInput
from geovec.model.spatial.association import Association, patch_quarters
from geovec.model.spatial.decoders import StructuredDecoders
from geovec.model.spatial.fusion import Fusion
from geovec.model.spatial.object_states import ObjectStates
from geovec.model.spatial.reasoner import Reasoner, SpatialStates
from geovec.model.v1.relation_readers import Readings, RelationReaders


@dataclass(frozen=True)
class Sight:
    """What the picture reader made of the picture, and of each lettered parcel in it."""

    activations: Tensor
    footprints: Tensor
    looks: Tensor


@dataclass(frozen=True)
class Perceived:
    """All that is kept of a scene between its questions."""

    state: SceneState
    footprints: Tensor
    objects: Tensor  # O of the lettered parcels
    tokens: GeometryTokens  # of the lettered parcels, as are the rest
    encoded: Tensor
    own: Tensor
    pair: Tensor
    sight: Sight | None


class GeoVecVLM(nn.Module):
    def __init__(self, config: ModelConfig, backbone: Backbone, geometry_input: GeometryInput | None = None) -> None:
        """A baseline gives its own `geometry_input`."""
        super().__init__()
        self.config, self.backbone = config, backbone
        self.encoder = GeometryEncoder(config.encoder)
        self.readers = RelationReaders(config.encoder.width)
        self.picture_reader = PictureReader()
        self.projector = Projector(config.encoder.width, backbone)
        self.geometry_input = geometry_input or ElementTokens()
        self.objects = ObjectStates(backbone.width, config.width, config.heads)
        self.association = Association(backbone.width)
        self.reasoner = Reasoner(backbone.width, config)
        self.fusion = Fusion(config, backbone.spellings())
        self.decoders = StructuredDecoders(config.width, config.heads)
        self.calibration = Calibration()

    @property
    def device(self) -> torch.device:
        return self.fusion.gates.device

    def perceive(self, scene: SceneInput) -> Perceived:
        encoded = self.encoder(scene.tokens)
        geometry, owner = self.geometry_input(scene, encoded, self.projector)
        point = self.projector.point(self._points([scene.point] if scene.point else []))
        state = run_scene(self.backbone, self.config, scene.vision, geometry, owner, point)

        lettered = scene.tokens.take(0, scene.lettered)
        encoded = encoded[: len(lettered.owner)]
        own = self.readers.read_parcels(lettered, encoded)
        objects = self.form_objects(state, scene.footprints, scene.lettered)
        pair = self.readers.read_pairs(lettered, encoded, own)
        sight = self.look(scene.pixels, scene.fine_footprints) if self.config.picture_reader else None
        return Perceived(state, scene.footprints, objects, lettered, encoded, own, pair, sight)

    def look(self, pixels: Tensor, footprints: Tensor) -> Sight:
        activations = self.picture_reader(pixels)
        return Sight(activations, footprints, self.picture_reader.read_parcels(activations, footprints))

    def form_objects(self, state: SceneState, footprints: Tensor, lettered: int) -> Tensor:
        letters = self.reasoner.letters[:lettered]
        return self.objects(state.geometry, state.owner, state.visual, footprints, letters)[:lettered]

    def read_patches(self, scene: Perceived) -> Tensor:
        """What `Association.through_skip` takes."""
        places = patch_quarters(round(len(scene.state.visual) ** 0.5), self.device)
        return self.readers.read_points(places.flatten(0, 1), scene.tokens, scene.encoded).unflatten(0, (-1, 4))

    def associate(self, scene: Perceived) -> Tensor:
        """The association map of each lettered parcel: logits, [lettered, visual tokens]."""
        if self.config.encoder_skip:
            return self.association.through_skip(self.read_patches(scene))
        return self.association(scene.state, len(scene.objects))

    def read(self, scene: Perceived, questions: Sequence[Question]) -> TextState:
        points = self.projector.point(self._points([question.point for question in questions]))
        return run_questions(self.backbone, self.config, scene.state, questions, points)

    def reason(self, scene: Perceived, questions: Sequence[Question]) -> tuple[TextState, SpatialStates | None]:
        text, readings = self.read(scene, questions), None
        if not self.config.spatial_states:
            return text, None
        if self.config.encoder_skip:
            points = self._points([question.point for question in questions])
            own, pair = (part.expand(len(points), *part.shape) for part in (scene.own, scene.pair))
            readings = Readings(own, pair, self.readers.read_points(points, scene.tokens, scene.encoded))
        looks = scene.sight.looks.expand(len(questions), -1, -1) if scene.sight else None
        return text, self.reasoner(scene.state, scene.objects, text, readings, looks)

    def fuse(self, text: TextState, spatial: SpatialStates | None, cache: AttentionCache) -> list[Tensor]:
        """The states that predict the answer: before the first fusion layer, and after each layer from there."""
        states, layers = [text.waiting], self.config.reasoning_layers
        for layer in range(layers[0], self.backbone.depth):
            fused = states[-1]
            if spatial and layer in layers:
                step = layers.index(layer)
                memory, usable = spatial.memory(step)[text.question], spatial.usable[text.question]
                fused = self.fusion(step, fused, memory, usable, spatial.about)
            states.append(self.backbone.layer(layer, fused, text.allowed, text.rotary, cache))
        return [each[text.predicting] for each in states]

    def speak(self, text: TextState, spatial: SpatialStates | None) -> Tensor:
        """Logits over the whole vocabulary: for each question in turn, a row for each answer token and one more."""
        return self.backbone.logits(self.fuse(text, spatial, AttentionCache(text.key_values))[-1])

    def forward(self, scene: Perceived, questions: Sequence[Question]) -> Tensor:
        return self.speak(*self.reason(scene, questions))

    def _points(self, points: Sequence[Point | None]) -> Tensor:
        return torch.tensor([point or (0.0, 0.0) for point in points], device=self.device).view(-1, 2)
