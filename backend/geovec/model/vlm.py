"""GeoVec-VLM (paper Eq. 1)."""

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
from geovec.model.inputs import Question, SceneInput, point_tensor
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
class EncodedScene:
    """All that is kept of a scene between its questions."""

    state: SceneState
    footprints: Tensor
    objects: Tensor  # O of the lettered parcels
    tokens: GeometryTokens  # of the lettered parcels, as are the rest
    encoded: Tensor
    own: Tensor
    pair: Tensor
    sight: Sight | None


@dataclass(frozen=True)
class ModelOutput:
    """`logits` and `hidden_states` have, for each question in turn, a row for each answer token and one more."""

    logits: Tensor
    hidden_states: list[Tensor]  # before the first fusion layer, and after each layer from there
    text: TextState
    spatial: SpatialStates | None
    cache: AttentionCache  # from which generation goes on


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

    def forward(
        self, scene: SceneInput | EncodedScene, questions: Sequence[Question], fuse: bool = True
    ) -> ModelOutput:
        """To ask about one scene many times, give `encode_scene`'s result. Without `fuse`, A and Z are left out."""
        if isinstance(scene, SceneInput):
            scene = self.encode_scene(scene)  # V and G through the backbone, and O
        text = self.encode_questions(scene, questions)  # Q and the words, up to the first fusion layer
        spatial = self.spatial_states(scene, text) if fuse else None  # the roles' parcels, A and Z
        return self.decode(text, spatial)  # the last layers, which read A and Z, and the vocabulary head

    def encode_scene(self, scene: SceneInput) -> EncodedScene:
        encoded = self.encoder(scene.tokens)
        geometry, owner = self.geometry_input(scene, encoded, self.projector)
        point = self.projector.point(point_tensor([scene.point] if scene.point else [], self.device))
        state = run_scene(self.backbone, self.config, scene.vision, geometry, owner, point)

        lettered = scene.tokens.take(0, scene.lettered)
        encoded = encoded[: len(lettered.owner)]
        own = self.readers.read_parcels(lettered, encoded)
        objects = self.form_objects(state, scene.footprints, scene.lettered)
        pair = self.readers.read_pairs(lettered, encoded, own)
        sight = self.look(scene.pixels, scene.fine_footprints) if self.config.picture_reader else None
        return EncodedScene(state, scene.footprints, objects, lettered, encoded, own, pair, sight)

    def look(self, pixels: Tensor, footprints: Tensor) -> Sight:
        activations = self.picture_reader(pixels)
        return Sight(activations, footprints, self.picture_reader.read_parcels(activations, footprints))

    def form_objects(self, state: SceneState, footprints: Tensor, lettered: int) -> Tensor:
        letters = self.reasoner.letters[:lettered]
        return self.objects(state.geometry, state.owner, state.visual, footprints, letters)[:lettered]

    def read_patches(self, scene: EncodedScene) -> Tensor:
        """What `Association.through_skip` takes."""
        places = patch_quarters(round(len(scene.state.visual) ** 0.5), self.device)
        return self.readers.read_points(places.flatten(0, 1), scene.tokens, scene.encoded).unflatten(0, (-1, 4))

    def associate(self, scene: EncodedScene) -> Tensor:
        """The association map of each lettered parcel: logits, [lettered, visual tokens]."""
        if self.config.encoder_skip:
            return self.association.through_skip(self.read_patches(scene))
        return self.association(scene.state, len(scene.objects))

    def encode_questions(self, scene: EncodedScene, questions: Sequence[Question]) -> TextState:
        points = self.projector.point(point_tensor([question.point for question in questions], self.device))
        return run_questions(self.backbone, self.config, scene.state, questions, points)

    def spatial_states(self, scene: EncodedScene, text: TextState) -> SpatialStates | None:
        if not self.config.spatial_states:
            return None
        count, readings = len(text.points), None
        if self.config.encoder_skip:
            own, pair = (part.expand(count, *part.shape) for part in (scene.own, scene.pair))
            readings = Readings(own, pair, self.readers.read_points(text.points, scene.tokens, scene.encoded))
        looks = scene.sight.looks.expand(count, -1, -1) if scene.sight else None
        return self.reasoner(scene.state, scene.objects, text, readings, looks)

    def decode(self, text: TextState, spatial: SpatialStates | None) -> ModelOutput:
        states, layers, cache = [text.waiting], self.config.reasoning_layers, AttentionCache(text.key_values)
        for layer in range(layers[0], self.backbone.depth):
            fused = states[-1]
            if spatial and layer in layers:
                step = layers.index(layer)
                memory, usable = spatial.memory(step)[text.question], spatial.usable[text.question]
                fused = self.fusion(step, fused, memory, usable, spatial.about)
            states.append(self.backbone.layer(layer, fused, text.allowed, text.rotary, cache))
        states = [each[text.predicting] for each in states]
        return ModelOutput(self.backbone.logits(states[-1]), states, text, spatial, cache)
