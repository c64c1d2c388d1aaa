"""How much memory does prediction need? The computations behind the book.

To read the code, start with ``direct.py``, which computes the main quantities from their definitions.
``gaussian`` is Part I of the book, ``symbolic`` and ``kernels`` are Part II, and ``empirical`` is for data.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import direct, examples
from .empirical.analysis.analyze import analyze
from .empirical.analysis.models.curves import Curve
from .empirical.analysis.result import Analysis
from .empirical.analysis.windows.cross_validation import HeldOut
from .empirical.auditing.audit import Audit, audit
from .empirical.machines.causal_states import Reconstruction, causal_states
from .gaussian.allocation import Allocation, allocate, exponential_allocation, power_law_allocation
from .gaussian.bounds.lower import (
    certified_bound,
    mixed_state_bounds,
    phase_bound,
    section_bound,
    state_bounds,
)
from .gaussian.bounds.upper import (
    hankel_tail_bound,
    pole_tail_bound,
    transfer_bound,
    truncated_ar_bound,
    window_bound,
)
from .gaussian.bounds.windows import (
    ar_tail,
    context_bounds,
    exponential_law_bound,
    mixed_context_bounds,
    pacf_bound_from_ar,
    pacf_bound_from_phase,
    phase_tail,
    power_law_bound,
)
from .gaussian.defects import best_predictor, best_readout, innovation_defect, state_defect
from .gaussian.hankel import balanced_truncation, hankel_section, hankel_singular_values, mcmillan_degree
from .gaussian.mixing import independent, mix, transport
from .gaussian.predictor import Predictor, truncated_ar_predictor, window_predictor
from .gaussian.processes import ARMA, FARIMA, VARFIMA, VARMA, FilteredNoise, GaussianProcess, Spectral
from .gaussian.spectra import (
    SpectralFactors,
    ar_weights,
    ma_weights,
    phase_coefficients,
    phase_series,
    principal_angles,
    spectral_factors,
    spectral_range,
)
from .gaussian.windows import defect_covariance, pacf, pacf_tail
from .gaussian.wold import WoldFilter
from .kernels.conditional import ConditionalEmbedding, conditional_embedding
from .kernels.embedding import (
    embedding_distance,
    empirical_law,
    inner_products,
    kernel_distance,
    truncation_error,
)
from .kernels.metric import SequenceKernel, exponential_weights, power_law_weights, redundancy_weights
from .numerics.levinson import Recursion, durbin_levinson, sample_autocovariance
from .numerics.records import Bounds, Estimate
from .process import context_defect, context_length
from .symbolic.beliefs import MixedStates, beliefs, lyapunov_exponent, mixed_states, unsynchronised
from .symbolic.hidden_markov import HMM, GeneralisedHMM, markov_chain
from .symbolic.prediction import PredictiveState, block_entropy, predictive_state, redundancy, word_rank
from .symbolic.processes import SymbolicProcess
from .symbolic.renewal import Renewal
from .symbolic.substitution import Substitution
from .symbolic.words import WordLaw

if TYPE_CHECKING:
    from .empirical.reading.files import read_series
    from .views import Explorer, Slider, colors, draw_blocks, draw_machine, draw_timeline, panels, show

# matplotlib, ipywidgets and pandas load only when something is drawn or read.
_LATE = dict.fromkeys(
    ("Explorer", "Slider", "colors", "draw_blocks", "draw_machine", "draw_timeline", "panels", "show"),
    ".views",
)
_LATE["read_series"] = ".empirical.reading.files"

# Every function and class that is imported above is public.
__all__ = sorted(
    {"direct", "examples", *_LATE}
    | {name for name, value in globals().items() if getattr(value, "__module__", "").startswith("predgeom.")}
)


def __getattr__(name: str) -> object:
    if name in _LATE:
        return getattr(import_module(_LATE[name], __name__), name)
    raise AttributeError(f"module 'predgeom' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
