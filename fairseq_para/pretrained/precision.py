"""Where bfloat16 is worth using for a pretrained model, and how an encoder runs in int8."""

import os
import warnings

import torch
from torch import Tensor, nn

EXACT_VARIABLE = "FAIRSEQ_PARA_FP32"
_EXACT_FEATURES = 16


def has_fast_bfloat16(device: torch.device) -> bool:
    """Only hardware that has it built in gains by it. Elsewhere it is many times slower."""
    if os.environ.get(EXACT_VARIABLE):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_built_in = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and is_built_in()


def suits_int8(model_type: str) -> bool:
    """DeBERTa gains a sixth in speed, and changes one answer in five on long sentences."""
    return not model_type.startswith("deberta")


class MixedLinear(nn.Module):
    """int8 with a scale for each token, and the largest features in fp32, as in LLM.int8().

    torch's own layer has one scale for the batch, so a few huge features round the rest to zero.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        layer.register_parameter("bias", None)
        with warnings.catch_warnings():
            # torch calls this deprecated, and has nothing else built in.
            warnings.simplefilter("ignore")
            quantization = torch.ao.quantization
            scheme = {nn.Linear: quantization.per_channel_dynamic_qconfig}
            self._rounded = quantization.quantize_dynamic(nn.Sequential(layer), scheme)

    def forward(self, inputs: Tensor) -> Tensor:
        """(..., in features) to (..., out features)."""
        sizes = inputs.abs()
        peaks = sizes.flatten(end_dim=-2).amax(0)
        largest = peaks.topk(min(_EXACT_FEATURES, len(peaks))).indices
        exact = nn.functional.linear(inputs[..., largest], self.weight[:, largest], self.bias)
        scales = sizes.index_fill_(-1, largest, 0).amax(-1, keepdim=True)
        scales.clamp_(min=torch.finfo().eps)
        return exact.addcmul_(self._rounded((inputs / scales).index_fill_(-1, largest, 0)), scales)


def quantise(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is nn.Linear:
                setattr(parent, name, MixedLinear(layer))
