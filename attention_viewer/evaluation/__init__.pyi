from . import metrics as metrics
from .fitting import Fit as Fit
from .fitting import fit as fit
from .fitting import unfitted as unfitted
from .scores import Evaluation as Evaluation
from .scores import HeldOut as HeldOut
from .scoring import evaluate as evaluate
from .stages import Iteration as Iteration
