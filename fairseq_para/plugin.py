"""What `--user-dir fairseq_para` loads: importing this registers every name with fairseq."""

import gc
import sys

import fairseq_para.criterions.erap
import fairseq_para.criterions.paraphrase_multitask
import fairseq_para.models.para_lstm
import fairseq_para.models.para_pretrained
import fairseq_para.optim.adam
import fairseq_para.tasks.entailment_paraphrase
import fairseq_para.tasks.paraphrase_multitask  # noqa: F401
from fairseq_para.data.data_bin import store_codec
from fairseq_para.data.dictionary import ByteFallbackDictionary
from fairseq_para.memory import reuse_freed_memory
from fairseq_para.patches.checkpoints import protect_checkpoints
from fairseq_para.patches.messages import report_mistakes_in_one_line
from fairseq_para.patches.optimizer_state import resume_in_any_precision
from fairseq_para.patches.preprocess import after_binarizing_training_pairs
from fairseq_para.patches.trainer import mend_trainer
from fairseq_para_shim import mend_checkpoint_loading

mend_checkpoint_loading()
if "fairseq_cli" in sys.modules:
    report_mistakes_in_one_line()
    protect_checkpoints()
    mend_trainer()
    resume_in_any_precision()
    after_binarizing_training_pairs(ByteFallbackDictionary, store_codec)
    reuse_freed_memory()
    gc.freeze()  # Spares each collection, and the exit, a walk over all that was imported.
