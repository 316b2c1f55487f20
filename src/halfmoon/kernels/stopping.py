"""When a network stops, and which of its weights it ends with. Every optimizer is judged here after each epoch."""

import numpy as np

from halfmoon.kernels.jit import inline, kernel
from halfmoon.kernels.layout import Array, Record

REASONS = ("running", "epochs", "goal", "validation", "diverged", "time_limit", "interrupted", "converged")
RUNNING, EPOCHS, GOAL, VALIDATION, DIVERGED, TIME_LIMIT, INTERRUPTED, CONVERGED = range(len(REASONS))

WATCH = np.dtype(
    [
        ("last_epoch", np.int64),
        ("goal", np.float64),
        ("patience", np.int64),
        ("tolerance", np.float64),  # the least fall in the training loss that counts as progress; -inf turns this off
        ("scale", np.float64),  # of the targets, and at least 1
        ("reason", np.int64),
        ("epochs", np.int64),  # finished so far
        ("first_loss", np.float64),
        ("norm", np.float64),  # of the parameters
        ("lowest_loss", np.float64),
        ("stale_epochs", np.int64),  # since the last progress
        ("best_loss", np.float64),  # on the validation set
        ("kept_epochs", np.int64),  # how many epochs lie behind the kept weights
    ]
)

# Divergence need not reach infinity: a huge step can saturate every neuron and leave the loss finite for ever.
LOSS_GROWTH = 1e10  # since the first epoch
NORM_GROWTH = 1e3  # within one epoch


@inline
def judge(watch: Record, loss: float, validation_loss: float, validated: bool, norm: float) -> bool:
    """Record an epoch, set the reason if it is the last, and say whether its weights are the ones to keep."""
    if watch.epochs == 0:
        watch.first_loss = loss
    watch.epochs += 1
    sound = loss < LOSS_GROWTH * (watch.first_loss + watch.scale * watch.scale)  # false for NaN and infinity
    if not (sound and norm < NORM_GROWTH * (watch.norm + watch.scale)):
        watch.reason = DIVERGED
        return False
    watch.norm = norm
    keep = not validated or validation_loss < watch.best_loss
    if keep:
        watch.kept_epochs = watch.epochs
        if validated:
            watch.best_loss = validation_loss
    watch.stale_epochs = watch.stale_epochs + 1 if loss > watch.lowest_loss - watch.tolerance else 0
    watch.lowest_loss = min(watch.lowest_loss, loss)
    if loss <= watch.goal:
        watch.reason = GOAL
    elif watch.epochs - watch.kept_epochs >= watch.patience:
        watch.reason = VALIDATION
    elif watch.stale_epochs > watch.patience:
        watch.reason = CONVERGED
    elif watch.epochs >= watch.last_epoch:
        watch.reason = EPOCHS
    return keep


@kernel
def judge_one(watches: Array, loss: float, validation_loss: float, validated: bool) -> bool:
    """For an optimizer that accepts only steps that help. Those may rightly be long, so their norm is not judged."""
    return judge(watches[0, 0], loss, validation_loss, validated, 0.0)
