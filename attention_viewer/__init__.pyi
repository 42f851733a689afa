from . import attention as attention
from . import evaluation as evaluation
from . import gaze as gaze
from . import regions as regions
from .api import draw as draw
from .api import measure_areas as measure_areas
from .areas.comparison import Verdict as Verdict
from .areas.comparison import compare as compare
from .areas.figures import AreaFigures as AreaFigures
from .areas.figures import MeasuredAreas as MeasuredAreas
from .areas.figures import Measurement as Measurement
from .areas.shapes import Area as Area
from .attention.model import AttentionModel as AttentionModel
from .attention.result import AttentionResult as AttentionResult
from .errors import AttentionViewerError as AttentionViewerError
from .errors import Cancelled as Cancelled
from .export.batch import Analysis as Analysis
from .export.batch import AnalysisFailed as AnalysisFailed
from .export.batch import analyze as analyze
from .gaze.reading import read_gaze as read_gaze
from .regions.classifier import RegionClassifier as RegionClassifier
from .settings import Settings as Settings
from .sources import Frame as Frame
from .sources import Source as Source
from .sources import list_cameras as list_cameras
from .sources import open_source as open_source

__version__: str
