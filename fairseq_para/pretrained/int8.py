"""Runs a pretrained model's linear layers in int8, on a CPU.

torch's own dynamic quantisation gives all tokens one scale. These models have a few huge
activations, which would round the rest to zero. So both layers here scale each token by itself.
"""

import warnings

import torch
from torch import Tensor, nn

_LEVELS = 63  # Seven bits with the sign: with eight, AVX2's sums overflow.
_WEIGHT_LEVELS = 127
_EXACT_FEATURES = 16


def has_int8_kernels(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")


def suits_int8(model_type: str) -> bool:
    """DeBERTa gains a sixth in speed, and changes one answer in five on long sentences."""
    return not model_type.startswith("deberta")


class MixedLinear(nn.Module):
    """For small encoders: the largest features stay in fp32, as in LLM.int8().

    On their large batches this is the faster layer, but it keeps the fp32 weights too.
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


class Int8Linear(nn.Module):
    """For large models on x86: each token's rounding error is multiplied as a second row."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, self.bias = layer.weight.detach().to(torch.float32, copy=True), layer.bias
        scales = weight.abs().amax(1).clamp(min=torch.finfo().tiny) / _WEIGHT_LEVELS
        levels = weight.div_(scales[:, None]).round_().to(torch.int8)
        zeros = torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Deprecated, but torch has nothing else built in.
            rounded = torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2).float()
        step = rows.abs().amax(1, keepdim=True).clamp(min=torch.finfo().eps) / _LEVELS
        scaled = rows / step
        coarse = scaled.round()
        both = torch.cat([coarse, (scaled - coarse) * 2 * _LEVELS])
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        product, correction = multiply(both, 1.0, _LEVELS + 1, self._packed).chunk(2)
        outputs = product.add(correction, alpha=1 / (2 * _LEVELS)).mul_(step)
        outputs = outputs if self.bias is None else outputs + self.bias
        return outputs.unflatten(0, inputs.shape[:-1])


def use_int8(network: nn.Module, kind: type[MixedLinear | Int8Linear]) -> None:
    """The other weights become fp32. Layers go one by one, so the model is never held twice."""
    engines = torch.backends.quantized
    # On Apple Silicon torch has qnnpack, but chooses no engine.
    if engines.engine == "none" and "qnnpack" in engines.supported_engines:
        engines.engine = "qnnpack"
    for parent in [x for x in network.modules() if not isinstance(x, nn.Linear)]:
        for name in [name for name, x in parent.named_children() if type(x) is nn.Linear]:
            setattr(parent, name, kind(getattr(parent, name)))
    network.float()
