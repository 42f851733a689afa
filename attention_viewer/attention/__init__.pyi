from .model import AttentionModel as AttentionModel
from .model import warm_up as warm_up
from .result import AttentionResult as AttentionResult
from .result import SimulatedFixations as SimulatedFixations
from .result import simulated_fixations as simulated_fixations
