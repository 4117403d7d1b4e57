"""The adapter for an encoder of the user's own, such as a convolutional network over an image.

Such an encoder is any built Keras layer or model. From a batch of sources it returns states
[batch, positions, memory_size], or those and a mask [batch, positions] that is true at real positions.
"""

from keras import ops

from tfnmt.base.errors import UserError
from tfnmt.config.model import ModelConfig
from tfnmt.model.state import Encoded, Tensor


def as_encoded(outputs: Tensor | tuple[Tensor, Tensor], config: ModelConfig, dtype: str) -> Encoded:
    """The encoder's outputs as the decoder takes them. The summary is the mean state, as in Xu et al. 2015."""
    states, mask = outputs if isinstance(outputs, tuple | list) else (outputs, None)
    if len(states.shape) != 3 or states.shape[-1] != config.memory_size:
        raise UserError(
            f"The encoder must return states [batch, positions, {config.memory_size}], got {tuple(states.shape)}. "
            "That width is hidden_size, or twice as much unless bidirectional=False."
        )
    states = ops.cast(states, dtype)
    mask = ops.ones_like(states[..., 0], "bool") if mask is None else ops.cast(mask, "bool")
    counted = ops.cast(mask, dtype)[..., None]
    mean = ops.sum(states * counted, axis=1) / ops.maximum(ops.sum(counted, axis=1), 1)
    return Encoded(states, mask, mean)
