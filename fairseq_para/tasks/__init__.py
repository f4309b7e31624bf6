"""Tasks, as fairseq registers them."""

# Without the shim, fairseq imports this package and never looks for criterions.
import fairseq_para.plugin  # noqa: F401
