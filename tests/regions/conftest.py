import pytest

from attention_viewer import RegionClassifier
from tests.regions.pictures import IMPORTANT, SACCADE, disc, painted


@pytest.fixture(scope="package", params=["deep", "histogram"])
def trained(request):
    """Knows a red disc from grass."""
    return RegionClassifier(request.param).fit([(painted(disc()), IMPORTANT, SACCADE)])
