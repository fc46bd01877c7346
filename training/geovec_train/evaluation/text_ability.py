"""Whether the backbone's text ability survives our LoRA (paper D.2), on the manual that comes with Python."""

from pydoc_data.topics import topics

import torch
from torch.nn import functional as F

from geovec.model.backbone.adapters import Backbone
from geovec_train.evaluation.scores import Z_95, Scores, mean

PASSAGES, TOKENS = 16, 160


@torch.no_grad()
def text_ability(backbone: Backbone) -> Scores:
    """Next-token loss and accuracy, with the spatial modules off. The interval is of the paired change in loss."""
    texts = [" ".join(topics[name].split()) for name in sorted(topics) if len(topics[name]) > 20 * TOKENS][:PASSAGES]
    encoded = [backbone.prompter.tokenizer.encode(text[: 20 * TOKENS])[:TOKENS] for text in texts]
    passages = torch.tensor(encoded, device=backbone.model.device)

    def read(ids: torch.Tensor) -> tuple[float, float]:
        logits = backbone.model(input_ids=ids[None]).logits[0, :-1].float()
        return float(F.cross_entropy(logits, ids[1:])), float((logits.argmax(-1) == ids[1:]).float().mean())

    with backbone.without_lora():
        before = torch.tensor(list(map(read, passages)))
    after = torch.tensor(list(map(read, passages)))
    change = after[:, 0] - before[:, 0]
    spread = Z_95 * change.std() / len(change) ** 0.5
    return {
        "tokens": passages.numel(),
        "loss": {"backbone": mean(before[:, 0].tolist()), "adapted": mean(after[:, 0].tolist())},
        "next_token_accuracy": {"backbone": mean(before[:, 1].tolist()), "adapted": mean(after[:, 1].tolist())},
        "loss_change_interval": [round(float(change.mean() + side * spread), 4) for side in (-1, 1)],
    }
